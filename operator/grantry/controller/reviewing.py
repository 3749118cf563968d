"""A call that has stopped taking answers: triage, review and the award."""

import asyncio
from dataclasses import asdict
from itertools import chain

from grantry.controller import proposals
from grantry.controller.funding import drawing
from grantry.controller.hearing import ASK_AGAIN, Hearing
from grantry.controller.referrals import Referrals
from grantry.controller.snapshots import with_files
from grantry.controller.waiting import Blocked, NotYet
from grantry.lifecycle.calls import max_grant
from grantry.lifecycle.conditions import Readiness, listing
from grantry.lifecycle.panel import judges_awaited
from grantry.society.decisions import Rules, as_funded, decide, flagged
from grantry.store import calls, ledger


async def _gather_scores(hearing: Hearing) -> Readiness | None:
    review = hearing.review
    if review.reputation == "Visible" and not review.lottery_band:  # the call's half of it, and the city's
        message = "The city makes reputation Visible, so this call's lotteryBand must be above 0."
        raise Blocked("LotteryRequired", message, stalled=True)
    referrals = Referrals(hearing.world, hearing.city, hearing.account.id, hearing.announcement)
    questions, faults = [], []
    for name, standing in hearing.standings.items():
        for judge in judges_awaited(standing, review):
            question = referrals.question(
                hearing.submissions[name], standing.cost or 0, judge, visible=hearing.sees_authors(judge)
            )
            if problem := hearing.bad_answer(question.id):
                standing.message = f"The judge {judge.name} gave no score: {problem}."
                faults.append(f"judge {judge.name} on {name}: {problem}")
            else:
                questions.append(question)
    if questions:
        await hearing.put(questions)
        return Readiness("Reconciling", "Reviewing", f"{len(questions)} reviews are being written.")
    if faults:
        advice = f"{ASK_AGAIN}; deleting a Proposal withdraws it."
        return Readiness("Stalled", "BadAnswer", f"{listing(faults, 3)}. {advice}")
    reviewed = (each.proposal for each in hearing.call.spec.mayor_reviews)
    if unknown := [name for name in reviewed if name not in hearing.standings]:
        message = f"mayorReviews names no answer to this call: {listing(unknown)}."
        return Readiness("Stalled", "ProposalNotFound", message)
    return None


async def _award(hearing: Hearing) -> None:
    world, call, account, submissions = hearing.world, hearing.call, hearing.account, hearing.submissions
    if hearing.record.unpublished:  # one may yet have to take another name
        await proposals.publish(world, call, hearing.record, hearing.record.unpublished)
        raise NotYet
    snapshot = await with_files(world, call.namespace, hearing.snapshot)
    taken = {name for name in submissions if world.cache.grants.get(call.namespace, name)}
    roles = {applicant: invitee.investigator.role for applicant, invitee in hearing.invited.items()}
    async with drawing(world, account.city_id, "The award cannot be made") as db:
        if not await ledger.close(db, hearing.purse.id):
            raise NotYet  # the review of a withdrawn proposal is still being paid for
        rules = Rules(
            form=call.spec.form,
            budget=(await ledger.get(db, account.id)).unused,
            review=hearing.review,
            seed=hearing.record.seed,
            max_grant=max_grant(call.spec),
            plan=list(chain.from_iterable(hearing.record.plan)),
        )
        decisions = decide(submissions.values(), hearing.standings, rules, hearing.cost_of)
        snapshots = {
            name: snapshot.model_copy(update={"proposal": as_funded(submissions[name], decision).answer})
            for name, decision in decisions.items()
            if decision.phase == "Funded"
        }
        await calls.save_rules(db, account.id, rules, asdict(hearing.announcement), roles)
        await calls.award(db, account.id, call.namespace, decisions, snapshots, taken)
    world.deliberator.dismiss(account.id)


async def review_proposals(hearing: Hearing) -> Readiness | None:
    """None once the award is made."""
    if hearing.call.spec.form == "Society" and (waiting := await _gather_scores(hearing)):
        return waiting
    hearing.standings |= await asyncio.to_thread(
        flagged, hearing.submissions.values(), hearing.standings, hearing.review.duplicate_similarity
    )
    if hearing.call.spec.hold_award:
        return Readiness("Reconciling", "AwardHeld", "All is ready. Remove holdAward to make the award.")
    await _award(hearing)
    return None
