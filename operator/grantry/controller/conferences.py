"""Holds a city's conferences: authors present, the proceedings are published, and the other labs read."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from openai import AsyncOpenAI

from grantry.api.city import City, ConferencesStatus
from grantry.api.fields import seconds
from grantry.controller import city_errands, errands
from grantry.controller.deliberator import Question, Saver
from grantry.controller.once import Once
from grantry.controller.queue import Key
from grantry.controller.world import World, now
from grantry.deliberation import learning
from grantry.lifecycle.calls import Invitee
from grantry.lifecycle.conditions import Readiness, listing
from grantry.llm.structured import BadAnswerError
from grantry.money.amounts import micros
from grantry.protocol.memory import Conference, Page
from grantry.society.awards import Applicant
from grantry.society.memory import next_conference, reading_list
from grantry.store import conferences, library, memory, publishing
from grantry.store.database import storable


@dataclass
class _Session:
    world: World
    key: Key
    city: City
    city_id: int
    conference: Conference
    _once: Once = field(default_factory=Once)

    def _talk(self, name: str, author: Invitee) -> Question:
        world, model = self.world, self.world.investigator_model(self.city)

        async def ask(client: AsyncOpenAI) -> Saver:
            async with world.deliberator.reading():
                paper = await library.read(world.db, library.Viewer(self.city_id, author.lab.name), name)
            if not paper:
                raise BadAnswerError("the paper was withdrawn")
            talk = await learning.present(client, model, author, paper)
            return partial(conferences.save_talk, world.db, self.city_id, name, talk)

        return Question(name, model, ask)

    async def _talks(self) -> list[Question]:
        unheard = await conferences.unheard(self.world.db, self.conference.id)
        residents = city_errands.residents(self.world, self.city)
        return [self._talk(name, residents[who]) for name, who in unheard.items() if who in residents]

    def _reading(self, who: Applicant, reader: Invitee) -> Question:
        world, model = self.world, self.world.investigator_model(self.city)
        rank = partial(conferences.nearest, world.db, self.city_id, who.lab, reader.lab.spec.mandate)

        async def ask(client: AsyncOpenAI) -> Saver:
            count, risk = self.city.spec.conferences.readings, reader.investigator.risk_tolerance
            async with world.deliberator.reading():
                chosen = reading_list(
                    await self._once(who.lab, rank), count, risk, f"{self.conference.id}/{who}"
                )
                heard = await conferences.presented(world.db, self.city_id, chosen)
                recalled = await memory.recall(world.db, self.city_id, who, Page(limit=1))
            if not heard:
                raise BadAnswerError("no paper was left to read")
            notes = await learning.take_notes(client, model, reader, recalled.knowledge, heard)
            names = [each.paper.name for each in heard]
            return partial(conferences.save_notes, world.db, self.conference.id, who, names, notes)

        return Question(str(who), model, ask)

    async def _readings(self) -> list[Question]:
        if not self.city.spec.conferences.readings:
            return []
        labs = await conferences.presenting_labs(self.world.db, self.conference.id)
        done = await conferences.readers(self.world.db, self.conference.id)
        return [
            self._reading(who, reader)
            for who, reader in city_errands.residents(self.world, self.city).items()
            if who not in done and any(lab != who.lab for lab in labs)
        ]

    async def go_on(self) -> Readiness | None:
        """None once a stage has ended. One who cannot be heard is named, and holds nobody up."""
        world, city, conference = self.world, self.city, self.conference
        each, presenting = micros(city.spec.conferences.budget), conference.stage == "Presenting"
        labs = world.cache.labs.under(city.namespace, city.name)
        budget = each * (conference.papers + sum(len(lab.spec.investigators) for lab in labs))
        errand = errands.Errand(conference.errand, self.key, budget, each, str(city.metadata.generation))
        progress = await errands.run(world, city, errand, self._talks if presenting else self._readings)
        if progress.waiting:
            return progress.waiting
        problems = []
        if each and progress.failed:
            faults = listing([f"{question}: {problem}" for question, problem in progress.failed.items()], 3)
            problems = [f"{'No talk on' if presenting else 'No notes by'} {faults}."]
        if presenting:
            await conferences.publish(world.db, self.city_id, conference.id, problems)
            world.queue.add(self.key._replace(kind=city_errands.MEMORY))  # standings may have changed
        else:
            await conferences.end(world.db, conference.id, problems)
        return None


def _moment(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


async def _advance(world: World, key: Key, city: City, city_id: int) -> ConferencesStatus:
    spec, db = city.spec.conferences, world.db
    if not spec.every and await library.unpublished(db, city_id, 1):
        await publishing.publish(db, city_id)  # the mayor has done away with the interval
    while True:
        latest, request = await conferences.latest(db, city_id), await conferences.last_request(db, city_id)
        status = ConferencesStatus(
            reason="NothingNew", message="No paper waits for a conference.", request=request
        )
        if latest:
            status.in_session, status.published_at = not latest.ended_at, latest.published_at
            status.held = latest.number - status.in_session
        if latest and status.in_session:
            if waiting := await _Session(world, key, city, city_id, latest).go_on():
                status.reason = latest.stage if waiting.reason == "Working" else waiting.reason
                status.message = f"Conference {latest.number} is {latest.stage.lower()}. {waiting.message}"
                return status
        elif spec.request and storable(spec.request) != request:
            await conferences.convene(db, city_id, spec.request)
        elif not spec.every:
            status.reason = "OnRequest"
            status.message = "Results reach every lab as soon as they are cleared."
            break
        elif not (agenda := await conferences.agenda(db, city_id)):
            break
        else:
            papers, since = agenda
            due = next_conference(city.metadata.creation_timestamp or since, seconds(spec.every), since)
            if due > now():
                world.wake_at(key, due)
                status.reason, status.next_at = "Scheduled", due
                status.message = f"The next is at {_moment(due)}. Papers that wait for it: {papers}."
                break
            await conferences.convene(db, city_id, None)
    if latest:
        held = f"Conference {latest.number} was held at {_moment(latest.convened_at)}."
        status.message = " ".join([held, *latest.problems, status.message])
    return status


async def reconcile(world: World, key: Key) -> None:
    if found := city_errands.governed(world, key):
        city_errands.show(world, key, await _advance(world, key, *found))
