"""Model work that a city pays for outside any call: conferences, knowledge bases, rescoring and reviews.

An errand goes in rounds. Credit is reserved only while a round's questions are being asked, and only from
what no call or grant can use, so an errand that waits keeps nothing from them.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from grantry.api.city import City
from grantry.controller.deliberator import Payer, Question
from grantry.controller.funding import spare_credit
from grantry.controller.queue import Key
from grantry.controller.requirements import require_city, require_models
from grantry.controller.waiting import Blocked, NotYet
from grantry.controller.world import World, key_of
from grantry.lifecycle.conditions import Readiness
from grantry.money.accounts import Account
from grantry.money.amounts import printed
from grantry.store import errands, ledger

ROUND = 256  # questions
_WORKING = Readiness("Reconciling", "Working", "The model is being asked.")


@dataclass(frozen=True)
class Errand:
    name: str  # unique in the city. The ledger shows it as CITY/NAME
    owner: Key  # reconciled whenever the errand may have moved on
    budget: int  # the most that it may ever spend
    each: int  # set aside for each question of a round; the round shares the sum
    stamp: str = ""  # questions that failed are asked again when this or an amount changes


@dataclass(frozen=True)
class Progress:
    waiting: Readiness | None  # None once every question is answered or has failed, and the credit is back
    spent: int = 0
    # By question: answered badly, or not covered by the budget. Empty while a round is under way.
    failed: dict[str, str] = field(default_factory=dict)


async def close_idle(world: World, accounts: Iterable[Account]) -> bool:
    """Returns the credit of errands whose round is over, or was cut off. False if any is still open."""
    closed = True
    for account in accounts:
        if account.kind != "errand" or account.state == "Closed":
            continue
        async with world.errand_locks[account.city_id]:
            if world.deliberator.asking(account.id):
                closed = False
                continue
            world.deliberator.forget_tokens(account.id)
            async with ledger.locked(world.db, account.city_id) as db:
                closed &= await ledger.close(db, account.id)
    return closed


async def _begin_round(
    world: World, city: City, errand: Errand, stamp: str, left: int, questions: list[Question]
) -> None:
    require_models(world, {question.model for question in questions})
    city_id = require_city(world, city.namespace, city.name)[1].city_id
    async with world.errand_locks[city_id]:
        async with ledger.locked(world.db, city_id) as db:
            require_city(world, city.namespace, city.name)  # it may have been suspended meanwhile
            city_account, spare = await spare_credit(world, db, city.namespace, city_id)
            if (missing := min(errand.each, left) - spare) > 0:
                message = f"The pool of City {city.name} is short by {printed(missing)}."
                raise Blocked("InsufficientCredit", message)
            count = min(len(questions), ROUND, max(spare // errand.each, 1))
            amount = min(count * errand.each, left)
            purse = await errands.open_round(db, city.namespace, city_account, errand.name, amount)
        payer = Payer(errand.owner, purse.parent_id, purse.id, stamp, gives_up=True)
        await world.deliberator.put(payer, questions[:count])
    world.queue.add(key_of(city))


async def run(
    world: World, city: City, errand: Errand, unanswered: Callable[[], Awaitable[list[Question]]]
) -> Progress:
    """Call this on each reconcile of the owner. It never raises Blocked or NotYet.

    `unanswered` is called only between rounds, and gives the questions whose answers are not saved yet.
    """
    deliberator, stamp = world.deliberator, f"{errand.stamp}/{errand.budget}/{errand.each}"
    account = await errands.find(world.db, city.namespace, city.name, errand.name)
    if account and account.state != "Closed":
        if not await close_idle(world, [account]):
            world.queue.add_after(errand.owner, 1)  # the gateway may have the last call still to settle
            return Progress(_WORKING, account.spent)
        world.queue.add(key_of(city))
        account = await ledger.get(world.db, account.id)

    spent, questions = account.spent if account else 0, await unanswered()
    ids = [question.id for question in questions]
    failed = await errands.failures(world.db, account.id, stamp, ids) if account and ids else {}
    if spent >= errand.budget or not errand.each:
        failed = dict.fromkeys(ids, f"the budget of {printed(errand.budget)} is spent") | failed
    if not (questions := [question for question in questions if question.id not in failed]):
        if account:
            deliberator.dismiss(account.id)
        return Progress(None, spent, failed)

    if account and (outage := deliberator.pause(errand.owner, account.id, stamp)):
        waiting = Readiness("Reconciling", "ModelUnavailable", f"{outage.message} It will be asked again.")
        return Progress(waiting, spent, failed)
    try:
        await _begin_round(world, city, errand, stamp, errand.budget - spent, questions)
    except NotYet:
        world.queue.add_after(errand.owner, 0.25)
    except Blocked as blocked:
        world.errand_owners[key_of(city)].add(errand.owner)
        world.queue.add_after(errand.owner, blocked.retry)
        return Progress(blocked.readiness, spent, failed)
    return Progress(_WORKING, spent)
