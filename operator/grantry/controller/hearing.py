"""A call before its award, as one reconcile sees it: what answers.py, planning.py and reviewing.py share."""

from dataclasses import dataclass
from functools import cached_property

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import RunTemplate
from grantry.api.proposal import JudgeReview
from grantry.api.review import TRIAGE, Judge, Review
from grantry.api.work import Limits
from grantry.controller.deliberator import Payer, Question
from grantry.controller.requirements import require_models
from grantry.controller.waiting import Blocked
from grantry.controller.world import World, key_of
from grantry.deliberation.questions import Announcement, review_key
from grantry.lifecycle.calls import Invitee
from grantry.lifecycle.panel import Panel
from grantry.money.accounts import Account
from grantry.money.amounts import printed
from grantry.money.prices import plan_run, run_cost
from grantry.protocol.plans import Snapshot
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision, Submission
from grantry.store import calls

ASK_AGAIN = "Any edit to the call, its city or the lab asks again"


@dataclass
class Hearing:
    world: World
    call: Call
    city: City
    account: Account
    purse: Account
    snapshot: Snapshot
    record: calls.CallRecord
    asking: set[str]
    invited: dict[Applicant, Invitee]
    submissions: dict[str, Submission]
    bad_citations: dict[str, str]

    @cached_property
    def review(self) -> Review:
        return self.city.spec.review.overridden(self.call.spec.review)

    @cached_property
    def announcement(self) -> Announcement:
        task = self.snapshot.task
        return Announcement(
            self.city.spec.direction, self.call.spec.brief, task.description if task else None
        )

    @cached_property
    def standings(self) -> dict[str, Decision]:
        """How far each answer has come, by its Proposal's name."""
        record = self.record

        def review_by(submission: Submission, judge: Judge) -> JudgeReview | None:
            key = review_key(judge, submission.answer, visible=self.sees_authors(judge))
            return record.review(submission.name, judge, key)

        panel = Panel(
            call=self.call.spec,
            review=self.review,
            seed=record.seed,
            closed=record.invited is not None,
            handicaps=record.handicaps,
            bad_citations=self.bad_citations,
            cost_of=self.cost_of,
            review_by=review_by,
        )
        return panel.standings(self.submissions.values())

    @cached_property
    def _payer(self) -> Payer:
        labs = sum(
            lab.metadata.generation
            for lab in self.world.cache.labs.under(self.call.namespace, self.city.name)
        )
        stamp = f"{self.call.metadata.generation}/{self.city.metadata.generation}/{labs}/{self.purse.limit}"
        return Payer(key_of(self.call), self.account.id, self.purse.id, stamp)

    def cost_of(self, limits: Limits) -> int:
        template = RunTemplate(limits=limits, agent=self.call.spec.agent)
        return run_cost(plan_run(template, self.snapshot, self.city.spec.models, self.world.settings))

    def sees_authors(self, judge: Judge) -> bool:
        return self.review.reputation == "Visible" and judge.name != TRIAGE

    def bad_answer(self, question: str) -> str | None:
        """What was wrong with the model's answer, unless an edit has since called for asking again."""
        return self.record.bad_answers.get((question, self._payer.stamp))

    async def put(self, questions: list[Question]) -> None:
        """Starts those that are not being asked already."""
        require_models(self.world, {each.model for each in questions})
        new = [each for each in questions if each.id not in self.asking]
        if not (outage := await self.world.deliberator.put(self._payer, new)):
            return
        if outage.out_of_money:
            message = (
                f"Writing and reviewing need more than {printed(self.purse.limit)}: raise deliberationBudget."
            )
            raise Blocked("DeliberationBudgetSpent", message, stalled=True)
        raise Blocked("ModelUnavailable", f"{outage.message} It will be asked again.")
