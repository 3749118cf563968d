"""The planner baseline: one model decides what everyone works on, a round of the roster at a time."""

from collections.abc import Mapping
from dataclasses import dataclass

from openai import AsyncOpenAI

from grantry.api.proposal import Answer
from grantry.deliberation.messages import messages
from grantry.deliberation.shapes import plan_for
from grantry.deliberation.terms import Offer
from grantry.lifecycle.calls import Invitee
from grantry.llm.structured import ask
from grantry.protocol.library import Listing

ROUND = 20  # investigators
_PLAN_TOKENS = 24_000


@dataclass(frozen=True)
class Commission(Offer):
    left: int  # for all the projects
    roster: Mapping[str, Invitee]
    assigned: list[str]  # the titles of earlier rounds' projects
    library: list[Listing]

    async def put_to(self, client: AsyncOpenAI, model: str) -> dict[str, Answer]:
        """By investigator, the most wanted first."""
        shape = plan_for(tuple(self.roster), tuple(paper.name for paper in self.library))
        plan = await ask(client, model, messages("planner", self), shape, max_tokens=_PLAN_TOKENS)
        return {each.investigator: each.answer() for each in plan.assignments}
