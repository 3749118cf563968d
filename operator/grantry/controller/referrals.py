"""Asks one judge about one proposal, for a call's own panel or for a rescoring."""

from dataclasses import dataclass
from functools import partial

from openai import AsyncOpenAI

from grantry.api.city import City
from grantry.api.review import Judge
from grantry.controller.deliberator import Question, Saver
from grantry.controller.labs import standing_of
from grantry.controller.world import World
from grantry.deliberation.questions import Announcement, Author, Referral, review_key
from grantry.society.decisions import Submission
from grantry.store import calls


@dataclass(frozen=True)
class Referrals:
    world: World
    city: City
    call_id: int
    announcement: Announcement

    def question(self, submission: Submission, cost: int, judge: Judge, *, visible: bool) -> Question:
        world, applicant = self.world, submission.applicant
        model = judge.model or self.city.spec.models.judge or world.settings.default_model
        key = review_key(judge, submission.answer, visible=visible)

        async def ask(client: AsyncOpenAI) -> Saver:
            author = None
            if visible:
                (standing,) = await standing_of(world, self.city, applicant.lab, [applicant.investigator])
                author = Author(applicant.lab, applicant.investigator, standing.reputation)
            referral = Referral(self.announcement, judge, submission.answer, cost, author, applicant)
            found = await referral.put_to(client, model)
            return partial(
                calls.save_review, world.db, self.call_id, submission.name, key, found.score, found.rationale
            )

        return Question(f"{submission.name}/{key}", model, ask)
