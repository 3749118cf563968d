"""What a mayor may ask for after the award, as errands: another panel's scores, and reviews of the papers."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from openai import AsyncOpenAI

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.errand import ErrandStatus
from grantry.api.proposal import JudgeReview
from grantry.api.review import Judge, PaperReview, Rescore
from grantry.controller import errands
from grantry.controller.deliberator import Question, Saver
from grantry.controller.referrals import Referrals
from grantry.controller.world import World, key_of
from grantry.deliberation.questions import Announcement, Manuscript, review_key
from grantry.lifecycle.calls import deliberation_budget
from grantry.lifecycle.conditions import listing
from grantry.money.amounts import dollars, micros
from grantry.society.decisions import Submission
from grantry.society.rescoring import contenders, rescored
from grantry.store import calls, hindsight

_A_REVIEW = micros(0.5)  # set aside for each, and shared among them


async def _run(
    world: World,
    city: City,
    errand: errands.Errand,
    unanswered: Callable[[], Awaitable[list[Question]]],
    lever: str,
) -> ErrandStatus:
    progress = await errands.run(world, city, errand, unanswered)
    status = ErrandStatus(reason="Done", message="Every score is in.", spent=dollars(progress.spent))
    if progress.waiting:
        status.reason, status.message = progress.waiting.reason, progress.waiting.message
    elif progress.failed:
        problems = listing(sorted(set(progress.failed.values())), 3)
        status.reason = "Incomplete"
        status.message = (
            f"{len(progress.failed)} scores are missing: {problems}. "
            f"Any edit to the call asks again, within {lever}."
        )
    return status


def _errand(kind: str, call: Call, record: calls.CallRecord, budget: int, each: int) -> errands.Errand:
    """With the call's number in its name: a later call of the same name starts afresh."""
    name = f"{kind}-{call.name}-{record.id}"
    return errands.Errand(name, key_of(call), budget, each, stamp=str(call.metadata.generation))


def _blind_review(record: calls.CallRecord, submission: Submission, judge: Judge) -> JudgeReview | None:
    return record.review(submission.name, judge, review_key(judge, submission.answer, visible=False))


async def _rescore(
    world: World, city: City, call: Call, record: calls.CallRecord, asked: Rescore
) -> ErrandStatus:
    """Always blind: today's reputations would tell the judges how the work turned out."""
    assert record.rules
    referrals = Referrals(world, city, record.id, Announcement(**record.announcement))
    field = contenders(record.submissions.values(), record.decisions)

    async def unanswered() -> list[Question]:
        latest = await calls.load(world.db, record.id)
        return [
            referrals.question(submission, decision.cost or 0, judge, visible=False)
            for submission, decision in field.items()
            for judge in asked.judges
            if not _blind_review(latest, submission, judge)
        ]

    budget = deliberation_budget(call.spec) if asked.budget is None else micros(asked.budget)
    errand = _errand("rescore", call, record, budget, _A_REVIEW)
    status = await _run(world, city, errand, unanswered, "rescore.budget")
    if status.reason == "Done" and await hindsight.last_asked(world.db, record.id) != asked:
        review_by = partial(_blind_review, await calls.load(world.db, record.id))
        outcome = await asyncio.to_thread(rescored, field, record.rules, asked, review_by)
        await hindsight.save_rescoring(world.db, record.id, outcome)
    return status


async def _review_papers(
    world: World, city: City, call: Call, record: calls.CallRecord, asked: PaperReview
) -> ErrandStatus:
    model, reviewer = asked.model or city.spec.models.judge or world.settings.default_model, asked.model or ""

    async def ask(run_id: int, client: AsyncOpenAI) -> Saver:
        manuscript = Manuscript.of(
            Announcement(**record.announcement), *await hindsight.paper(world.db, run_id)
        )
        found = await manuscript.put_to(client, model)
        return partial(hindsight.save_paper_review, world.db, run_id, reviewer, found.score, found.rationale)

    async def unanswered() -> list[Question]:
        papers = await hindsight.reviewers(world.db, record.id)
        return [Question(str(run), model, partial(ask, run)) for run, by in papers.items() if by != reviewer]

    each = micros(asked.budget_per_paper)
    budget = each * len(await hindsight.reviewers(world.db, record.id))
    errand = _errand("paper-review", call, record, budget, each)
    return await _run(world, city, errand, unanswered, "paperReview.budgetPerPaper")


async def pursue(
    world: World, call: Call, record: calls.CallRecord | None, phase: str | None
) -> dict[str, Any]:
    """The fields `rescore` and `paper_review` of the call's status."""
    spec, city = call.spec, world.cache.cities.get(call.namespace, call.spec.city)
    wanted = [name for name in ("rescore", "paper_review") if getattr(spec, name)]
    if not city:
        message = f"There is no City {spec.city} in this namespace."
        return dict.fromkeys(wanted, ErrandStatus(reason="CityNotFound", message=message))
    statuses = dict.fromkeys(wanted, ErrandStatus(reason="TooSoon", message=f"The call is still {phase}."))
    if record and record.awarded_at and spec.rescore:
        statuses["rescore"] = await _rescore(world, city, call, record, spec.rescore)
    if record and phase == "Completed" and spec.paper_review:
        statuses["paper_review"] = await _review_papers(world, city, call, record, spec.paper_review)
    return statuses
