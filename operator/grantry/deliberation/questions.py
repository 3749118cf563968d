"""What each investigator and judge is shown. Whatever is not in these records cannot reach a prompt."""

import hashlib
from dataclasses import dataclass

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessageParam

from grantry.api.lab import Investigator
from grantry.api.proposal import Answer
from grantry.api.review import Judge
from grantry.deliberation.shapes import Assessment, response_citing
from grantry.llm.prompts import templates
from grantry.llm.structured import ask
from grantry.money.amounts import printed
from grantry.money.prices import PriceList
from grantry.society.library import PastAnswer, Publication

# Reasoning models think inside these limits too.
_RESPONSE_TOKENS = 12_000
_ASSESSMENT_TOKENS = 6_000

_prompts = templates(__package__)
_prompts.filters["dollars"] = printed


def _messages(who: str, question: object) -> list[ChatCompletionMessageParam]:
    return [
        {"role": "system", "content": _prompts.get_template(f"{who}.md.j2").render(vars(question))},
        {"role": "user", "content": _prompts.get_template(f"{who}-case.md.j2").render(vars(question))},
    ]


@dataclass(frozen=True)
class Announcement:
    direction: str | None
    brief: str
    task: str | None  # its description only: never the hint or the reference


@dataclass(frozen=True)
class Invitation:
    call: Announcement
    horizon: str
    prices: PriceList
    most: int  # that a proposal may cost
    lab: str
    mandate: str
    investigator: Investigator
    record: list[PastAnswer]
    library: list[Publication]

    async def put_to(self, client: AsyncOpenAI, model: str) -> Answer:
        shape = response_citing(tuple(paper.name for paper in self.library))
        response = await ask(
            client, model, _messages("investigator", self), shape, max_tokens=_RESPONSE_TOKENS
        )
        return response.answer()


@dataclass(frozen=True)
class Author:
    lab: str
    name: str
    reputation: float


@dataclass(frozen=True)
class Referral:
    call: Announcement
    judge: Judge
    proposal: Answer
    cost: int
    author: Author | None  # only where reputation is Visible

    async def put_to(self, client: AsyncOpenAI, model: str) -> Assessment:
        return await ask(client, model, _messages("judge", self), Assessment, max_tokens=_ASSESSMENT_TOKENS)


def review_key(judge: Judge, proposal: Answer, *, visible: bool) -> str:
    """Changes when a review must be written again. A new weight needs none."""
    asked = f"{judge.model_dump_json(exclude={'weight'})}{proposal.model_dump_json()}{visible}"
    return hashlib.sha256(asked.encode()).hexdigest()[:32]
