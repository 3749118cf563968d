"""Gathers what each invited investigator reads, and asks for its answer."""

import asyncio
import logging
import time
from dataclasses import dataclass, field, replace
from functools import partial

import openai

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.lab import Lab
from grantry.controller.deliberator import Question, Saver
from grantry.controller.once import Once
from grantry.controller.world import World
from grantry.deliberation.invitation import Invitation, Shelf, literature_query
from grantry.deliberation.questions import Announcement
from grantry.lifecycle.calls import Invitee
from grantry.llm.structured import BadAnswerError
from grantry.money.accounts import Account
from grantry.money.prices import price_list
from grantry.protocol.library import MAX_RESULTS, Listing
from grantry.protocol.memory import Memory, Page
from grantry.protocol.plans import Snapshot
from grantry.protocol.search import Hit, Hits, RuledQuery
from grantry.society.awards import Applicant
from grantry.society.decisions import Submission
from grantry.society.memory import ENTRIES_SHOWN, PAPERS_A_LIST, worth_testing
from grantry.store import calls, conferences, library, memory
from grantry.store.library import Viewer

log = logging.getLogger(__name__)

_SEARCHES_AT_ONCE = 2  # all of a cluster's searches share the service's rate limit
_SEARCHING_SECONDS = 60  # after which the labs that have not had a turn decide without


@dataclass
class Invitations:
    """Make one for a batch of questions: what a lab reads is fetched once for all its investigators."""

    world: World
    call: Call
    city: City
    account: Account  # the call's
    snapshot: Snapshot
    announcement: Announcement
    most: int  # that a proposal may cost
    terms: str  # how the call is decided, in our own words
    _once: Once = field(default_factory=Once)
    _searching: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_SEARCHES_AT_ONCE))
    _began: float = field(default_factory=time.monotonic)

    async def _common_reading(self) -> tuple[list[Listing], list[Listing]]:
        """What the call cites, and the newest published papers."""
        db, everyone = self.world.db, Viewer(self.account.city_id)
        async with self.world.deliberator.reading:
            cited = await library.named(db, everyone, self.call.spec.cites)
            return cited, await library.newest(db, everyone, MAX_RESULTS)

    async def _lab_shelf(self, lab: Lab) -> Shelf:
        db, city_id = self.world.db, self.account.city_id
        viewer = Viewer(city_id, lab.name)
        cited, published = await self._once("common", self._common_reading)
        async with self.world.deliberator.reading:
            if not (newest := await library.newest(db, viewer, PAPERS_A_LIST)):
                return Shelf()
            on_the_call = await library.search(db, viewer, self.call.spec.brief, PAPERS_A_LIST)
            on_the_mandate = await library.search(db, viewer, lab.spec.mandate, PAPERS_A_LIST)
            nearest = await conferences.nearest(db, city_id, lab.name, lab.spec.mandate, PAPERS_A_LIST)
            proceedings = await conferences.presented(db, city_id, nearest)
        to_test = worth_testing([*on_the_call, *on_the_mandate, *published], lab.name)
        return Shelf(cited, to_test, proceedings, [*on_the_call, *on_the_mandate, *newest])

    async def _reading(self, applicant: Applicant, invitee: Invitee) -> tuple[Memory, Shelf]:
        db, city_id = self.world.db, self.account.city_id
        shelf = await self._once(("shelf", applicant.lab), partial(self._lab_shelf, invitee.lab))
        async with self.world.deliberator.reading:
            recalled = await memory.recall(db, city_id, applicant, Page(limit=ENTRIES_SHOWN))
            # It may cite only what it is shown, and will want to cite what it has written or read.
            names = [name for entry in recalled.record for name in entry.papers][:ENTRIES_SHOWN]
            remembered = await library.named(db, Viewer(city_id, applicant.lab), names) if names else []
        to_test = shelf.to_test if invitee.investigator.role == "Skeptic" else []
        return recalled, replace(shelf, to_test=to_test, related=shelf.related + remembered)

    async def _literature(self, client: openai.AsyncOpenAI, model: str, lab: Lab) -> list[Hit]:
        world, task = self.world, self.snapshot.task
        rules = RuledQuery(query="-", city=self.snapshot.network, task=task.network if task else None)
        closed = "None" in (rules.city.access, rules.task and rules.task.access)
        if closed or not (self.city.spec.memory.literature and world.settings.search.semantic_scholar):
            return []
        async with world.deliberator.reading:
            if hits := await memory.literature(world.db, self.account.id, lab.name):
                return hits.results
        try:
            rules.query = await literature_query(client, model, self.announcement, lab.spec.mandate)
            async with self._searching:
                if time.monotonic() - self._began > _SEARCHING_SECONDS:
                    return []
                found = await client.post("/search/literature", body=rules.to_json(), cast_to=object)
        except (BadAnswerError, openai.APIStatusError) as error:
            # If money or the model is the cause, the question itself now fails too, and the call says so.
            log.warning("%s/%s has no literature for %s: %s", lab.namespace, lab.name, self.call.name, error)
            return []
        hits = Hits.model_validate(found)
        await memory.keep_literature(world.db, self.account.id, lab.name, hits)
        return hits.results

    def question(self, applicant: Applicant, invitee: Invitee, name: str) -> Question:
        """Its answer is saved as the Proposal `name`."""
        world = self.world
        model = world.investigator_model(self.city)

        async def ask(client: openai.AsyncOpenAI) -> Saver:
            search = partial(self._literature, client, model, invitee.lab)
            literature = await self._once(("literature", applicant.lab), search)
            recalled, shelf = await self._reading(applicant, invitee)
            answer = await Invitation(
                call=self.announcement,
                horizon=self.call.spec.horizon,
                prices=price_list(self.snapshot, world.settings),
                most=self.most,
                terms=self.terms,
                who=invitee,
                memory=recalled,
                shelf=shelf,
                literature=literature,
            ).put_to(client, model)
            submission = Submission(name, applicant, answer)
            return partial(calls.save_answer, world.db, self.account.id, submission, published=False)

        return Question(str(applicant), model, ask)
