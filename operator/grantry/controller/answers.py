"""An open call: inviting its investigators, and waiting for their answers."""

from datetime import timedelta
from functools import cache

from grantry.api.fields import seconds
from grantry.controller.hearing import ASK_AGAIN, Hearing
from grantry.controller.invitations import Invitations
from grantry.controller.proposals import names_for
from grantry.controller.waiting import Blocked
from grantry.controller.world import key_of, now
from grantry.deliberation.terms import terms
from grantry.lifecycle.calls import LEAST_OPEN, largest_grant
from grantry.lifecycle.conditions import Readiness, listing
from grantry.money.amounts import printed
from grantry.money.prices import price_list
from grantry.society.awards import Applicant
from grantry.store import calls


async def _invite(hearing: Hearing, applicants: list[Applicant]) -> None:
    world, call, account, snapshot = hearing.world, hearing.call, hearing.account, hearing.snapshot
    most = largest_grant(call.spec, account.limit - hearing.purse.limit, len(hearing.invited))
    if call.spec.form == "Swarm" and most <= (fixed := price_list(snapshot, world.settings).fixed):
        message = (
            f"An equal share for each of {len(hearing.invited)} investigators is {printed(most)}, and "
            f"a run's setup, grading and inspection alone cost {printed(fixed)}: raise budget."
        )
        raise Blocked("BudgetTooSmall", message, stalled=True)

    @cache
    def told(handicap: float) -> str:
        return terms(call.spec, hearing.review, handicap)

    batch = Invitations(world, call, hearing.city, account, snapshot, hearing.announcement, most)
    names = names_for(call, hearing.record, hearing.invited, applicants)
    await hearing.put(
        [
            batch.question(each, hearing.invited[each], name, told(hearing.record.handicaps.get(each, 0)))
            for each, name in names.items()
        ]
    )


async def take_answers(hearing: Hearing) -> Readiness | None:
    """None once the call has stopped taking them."""
    present = {each.applicant for each in hearing.submissions.values()}
    recorded = {each.applicant for each in hearing.record.submissions.values()}
    awaited, writing, problems = [], [], {}
    for applicant, invitee in hearing.invited.items():
        if invitee.investigator.external:
            awaited += [] if applicant in present else [str(applicant)]
        elif applicant not in recorded:
            if problem := hearing.bad_answer(str(applicant)):
                problems[applicant] = problem
            else:
                writing.append(applicant)
    if writing:
        await _invite(hearing, [each for each in writing if str(each) not in hearing.asking])
        return Readiness("Reconciling", "Deliberating", f"{len(writing)} investigators are deciding.")

    window = timedelta(seconds=seconds(hearing.call.spec.response_window))
    closes = hearing.account.opened_at + (window if awaited or problems else min(window, LEAST_OPEN))
    if now() >= closes:
        await calls.stop_taking_answers(hearing.world.db, hearing.account.id, list(hearing.invited))
        return None
    hearing.world.wake_at(key_of(hearing.call), closes)
    until = f"{closes:%Y-%m-%d %H:%M:%S} UTC"
    if problems:
        faults = listing([f"{who}: {problem}" for who, problem in problems.items()], 3)
        return Readiness(
            "Stalled", "BadAnswer", f"{faults}. {ASK_AGAIN}; at {until} the call goes on without them."
        )
    if awaited:
        return Readiness("Reconciling", "AwaitingAnswers", f"Waits until {until} for {listing(awaited)}.")
    return Readiness("Reconciling", "Deliberating", "Everyone has answered.")
