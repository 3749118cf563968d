"""Has each investigator update its knowledge base after an outcome."""

from functools import partial

from openai import AsyncOpenAI

from grantry.api.city import City
from grantry.api.errand import ErrandStatus
from grantry.controller import city_errands, errands
from grantry.controller.deliberator import Question, Saver
from grantry.controller.queue import Key
from grantry.controller.world import World
from grantry.deliberation import learning
from grantry.lifecycle.calls import Invitee
from grantry.money.amounts import micros
from grantry.protocol.memory import Page
from grantry.society.awards import Applicant
from grantry.society.memory import ENTRIES_SHOWN
from grantry.store import memory


def _update(
    world: World, city: City, city_id: int, who: Applicant, resident: Invitee, due: list[int]
) -> Question:
    model = world.investigator_model(city)

    async def ask(client: AsyncOpenAI) -> Saver:
        async with world.deliberator.reading():
            recalled = await memory.recall(world.db, city_id, who, Page(limit=ENTRIES_SHOWN))
        news = [entry for entry in recalled.record if not entry.learned]
        knowledge = await learning.revise(client, model, resident, recalled.knowledge, news)
        return partial(memory.revise, world.db, city_id, who, due, [each.id for each in news], knowledge)

    return Question(_question_id(who, due), model, ask)


def _question_id(who: Applicant, due: list[int]) -> str:
    return f"{who}/{max(due)}"


async def _advance(world: World, key: Key, city: City, city_id: int) -> ErrandStatus:
    each = micros(city.spec.memory.budget)
    updates = await memory.updates_called_for(world.db, city_id)
    due: dict[Applicant, list[int]] = {}

    async def unanswered() -> list[Question]:
        # An outcome that has come since the count is not in the budget, and brings its own reconcile.
        while updates and (found := await memory.due(world.db, city_id, errands.ROUND)):
            residents = city_errands.residents(world, city) if each else {}
            if absent := found.keys() - residents.keys():
                await memory.pass_over(world.db, [entry for who in absent for entry in found[who]])
                continue
            due.update(found)
            return [_update(world, city, city_id, who, residents[who], due[who]) for who in due]
        return []

    errand = errands.Errand(city_errands.MEMORY, key, each * updates, each, str(city.metadata.generation))
    progress = await errands.run(world, city, errand, unanswered)
    for who, entries in due.items():
        if problem := progress.failed.get(_question_id(who, entries)):
            await memory.give_up(world.db, city_id, who, entries, problem)
            world.queue.add(key)  # more may be due than one round holds

    if waiting := progress.waiting:
        return ErrandStatus(
            reason=waiting.reason, message=f"Knowledge bases are to be updated. {waiting.message}"
        )
    if not each:
        return ErrandStatus(reason="Off", message="No knowledge base is updated while memory.budget is 0.")
    if failures := await memory.failures(world.db, city_id):
        message = f"The last update failed for {failures[0]}, whose next outcome tries again. {failures[1]}"
        return ErrandStatus(reason="UpdatesFailed", message=message)
    return ErrandStatus(reason="UpToDate", message="No knowledge base waits for an update.")


async def reconcile(world: World, key: Key) -> None:
    if found := city_errands.governed(world, key):
        city_errands.show(world, key, await _advance(world, key, *found))
