"""A call before its award: taking answers, reviewing them, and deciding."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial

from openai import AsyncOpenAI

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.fields import seconds
from grantry.api.grant import RunTemplate
from grantry.api.proposal import Answer
from grantry.api.review import Judge, Review
from grantry.api.work import Limits
from grantry.controller.deliberator import Payer, Question, Saver
from grantry.controller.funding import drawing
from grantry.controller.labs import standing_of
from grantry.controller.proposals import spare_name
from grantry.controller.reporting import Blocked, NotYet
from grantry.controller.requirements import with_files
from grantry.controller.world import World, key_of, now
from grantry.deliberation.questions import Announcement, Author, Invitation, Referral, review_key
from grantry.lifecycle.calls import Invitee, Panel
from grantry.lifecycle.conditions import Readiness, listing
from grantry.manifests.names import NAME_LENGTH, fitted
from grantry.money.accounts import Account
from grantry.money.amounts import micros, printed
from grantry.money.prices import plan_run, price_list, run_cost
from grantry.protocol.plans import Snapshot
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision, Submission, decide
from grantry.society.library import Publication, last_conference, readable
from grantry.store import calls, ledger, library

# Labs that are applied together with a call arrive a moment apart.
_LEAST_OPEN = timedelta(seconds=2)
_ASK_AGAIN = "Any edit to the call, its city or the lab asks again"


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

    @cached_property
    def review(self) -> Review:
        return self.city.spec.review.overridden(self.call.spec.review)

    @cached_property
    def standings(self) -> dict[str, Decision]:
        def cost_of(answer: Answer) -> int:
            template = RunTemplate(limits=answer.limits or Limits())
            return run_cost(plan_run(template, self.snapshot, self.city.spec.models, self.world.settings))

        def review_by(submission: Submission, judge: Judge) -> tuple[float, str] | None:
            return self.record.reviews.get((submission.name, self._review_key(submission, judge)))

        closed = self.record.invited is not None
        panel = Panel(self.call.spec, self.review, self.record.seed, closed, cost_of, review_by)
        return panel.standings(self.submissions.values())

    @cached_property
    def _payer(self) -> Payer:
        labs = sum(
            lab.metadata.generation
            for lab in self.world.cache.labs.under(self.call.namespace, self.city.name)
        )
        stamp = f"{self.call.metadata.generation}/{self.city.metadata.generation}/{labs}/{self.purse.limit}"
        return Payer(key_of(self.call), self.account.id, self.purse.id, stamp)

    @cached_property
    def _announcement(self) -> Announcement:
        task = self.snapshot.task
        return Announcement(
            self.city.spec.direction, self.call.spec.brief, task.description if task else None
        )

    def _review_key(self, submission: Submission, judge: Judge) -> str:
        return review_key(judge, submission.answer, visible=self.review.reputation == "Visible")

    def _bad_answer(self, question: str) -> str | None:
        return self.record.bad_answers.get((question, self._payer.stamp))

    async def _put(self, questions: list[Question]) -> None:
        if not (outage := await self.world.deliberator.put(self._payer, questions)):
            return
        if outage.out_of_money:
            message = (
                f"Writing and reviewing need more than {printed(self.purse.limit)}: raise deliberationBudget."
            )
            raise Blocked("DeliberationBudgetSpent", message, stalled=True)
        raise Blocked("ModelUnavailable", f"{outage.message} It will be asked again.")

    def _invitation(self, applicant: Applicant, name: str, papers: list[Publication]) -> Question:
        world, spec, invitee = self.world, self.call.spec, self.invited[applicant]
        model = self.city.spec.models.investigator or world.settings.default_model
        every = self.city.spec.conferences.every
        published = last_conference(
            self.city.metadata.creation_timestamp or now(), seconds(every) if every else None, now()
        )
        most = self.account.limit - self.purse.limit

        async def ask(client: AsyncOpenAI) -> Saver:
            answer = await Invitation(
                call=self._announcement,
                horizon=spec.horizon,
                prices=price_list(self.snapshot, world.settings),
                most=most if spec.max_grant is None else min(most, micros(spec.max_grant)),
                lab=applicant.lab,
                mandate=invitee.lab.spec.mandate,
                investigator=invitee.investigator,
                record=await library.past_answers(world.db, self.account.city_id, applicant),
                library=readable(papers, applicant.lab, published, spec.cites),
            ).put_to(client, model)
            submission = Submission(name, applicant, answer)
            return partial(calls.save_answer, world.db, self.account.id, submission, published=False)

        return Question(str(applicant), model, ask)

    async def _invite(self, applicants: list[Applicant]) -> None:
        papers = await library.publications(self.world.db, self.account.city_id) if applicants else []
        namesakes = Counter(each.investigator for each in self.invited)
        taken, questions = set(self.record.submissions), []
        for each in applicants:
            parts = [each.lab, each.investigator] if namesakes[each.investigator] > 1 else [each.investigator]
            name = fitted("-".join([self.call.name, *parts]), NAME_LENGTH)
            name = spare_name(self.account.id, name, each) if name in taken else name
            taken.add(name)
            questions.append(self._invitation(each, name, papers))
        await self._put(questions)

    async def take_answers(self) -> Readiness | None:
        """None once the call has stopped taking them."""
        present = {each.applicant for each in self.submissions.values()}
        recorded = {each.applicant for each in self.record.submissions.values()}
        awaited, writing, problems = [], [], {}
        for applicant, invitee in self.invited.items():
            if invitee.investigator.external:
                awaited += [] if applicant in present else [applicant]
            elif applicant not in recorded:
                if problem := self._bad_answer(str(applicant)):
                    problems[applicant] = problem
                else:
                    writing.append(applicant)
        if writing:
            await self._invite([each for each in writing if str(each) not in self.asking])
            return Readiness("Reconciling", "Deliberating", f"{len(writing)} investigators are deciding.")

        window = timedelta(seconds=seconds(self.call.spec.response_window))
        closes = self.account.opened_at + (window if awaited or problems else min(window, _LEAST_OPEN))
        if now() >= closes:
            await calls.stop_taking_answers(self.world.db, self.account.id, list(self.invited))
            return None
        self.world.wake_at(key_of(self.call), closes)
        until = f"{closes:%Y-%m-%d %H:%M:%S} UTC"
        if problems:
            faults = listing([f"{who}: {problem}" for who, problem in problems.items()], 3)
            return Readiness(
                "Stalled", "BadAnswer", f"{faults}. {_ASK_AGAIN}; at {until} the call goes on without them."
            )
        if awaited:
            return Readiness(
                "Reconciling",
                "AwaitingAnswers",
                f"Waits until {until} for {listing(list(map(str, awaited)))}.",
            )
        return Readiness("Reconciling", "Deliberating", "Everyone has answered.")

    def _referral(self, submission: Submission, judge: Judge, key: str, cost: int) -> Question:
        world, applicant = self.world, submission.applicant
        model = self.city.spec.models.judge or world.settings.default_model

        async def ask(client: AsyncOpenAI) -> Saver:
            author = None
            if self.review.reputation == "Visible":
                (standing,) = await standing_of(world, self.city, applicant.lab, [applicant.investigator])
                author = Author(applicant.lab, applicant.investigator, standing.reputation)
            found = await Referral(self._announcement, judge, submission.answer, cost, author).put_to(
                client, model
            )
            return partial(
                calls.save_review,
                world.db,
                self.account.id,
                submission.name,
                key,
                found.score,
                found.rationale,
            )

        return Question(f"{submission.name}/{key}", model, ask)

    async def review_proposals(self) -> Readiness | None:
        """None once the award is made."""
        questions, faults = [], []
        for name, standing in self.standings.items():
            scored = {review.judge for review in standing.reviews}
            for judge in self.review.judges if standing.reason == "UnderReview" else []:
                if judge.name in scored:
                    continue
                submission = self.submissions[name]
                question = self._referral(
                    submission, judge, self._review_key(submission, judge), standing.cost or 0
                )
                if problem := self._bad_answer(question.id):
                    standing.message = f"The judge {judge.name} gave no score: {problem}."
                    faults.append(f"judge {judge.name} on {name}: {problem}")
                else:
                    questions.append(question)
        if questions:
            await self._put([each for each in questions if each.id not in self.asking])
            return Readiness("Reconciling", "Reviewing", f"{len(questions)} reviews are being written.")
        if faults:
            advice = f"{_ASK_AGAIN}; deleting a Proposal withdraws it."
            return Readiness("Stalled", "BadAnswer", f"{listing(faults, 3)}. {advice}")
        if unknown := [
            each.proposal for each in self.call.spec.mayor_reviews if each.proposal not in self.standings
        ]:
            return Readiness(
                "Stalled",
                "ProposalNotFound",
                f"mayorReviews names no answer to this call: {listing(unknown)}.",
            )
        if self.call.spec.hold_award:
            return Readiness(
                "Reconciling", "AwardHeld", "Every proposal is scored. Remove holdAward to make the award."
            )
        await self._award()
        return None

    async def _award(self) -> None:
        world, namespace = self.world, self.call.namespace
        snapshot = await with_files(world, namespace, self.snapshot)
        snapshots = {
            name: snapshot.model_copy(update={"proposal": each.answer})
            for name, each in self.submissions.items()
        }
        taken = {name for name in self.submissions if world.cache.grants.get(namespace, name)}
        async with drawing(world, self.account.city_id, "The award cannot be made") as db:
            if not await ledger.close(db, self.purse.id):
                raise NotYet  # the review of a withdrawn proposal is still being paid for
            budget = (await ledger.get(db, self.account.id)).unused
            decisions = decide(
                self.submissions.values(), self.standings, budget, self.review, self.record.seed
            )
            await calls.award(db, self.account.id, namespace, decisions, snapshots, taken)
        world.deliberator.dismiss(self.account.id)
