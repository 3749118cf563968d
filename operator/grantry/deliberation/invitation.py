"""What an investigator is shown before it proposes or declines."""

from dataclasses import dataclass

from openai import AsyncOpenAI

from grantry.api.lab import Investigator
from grantry.api.proposal import Answer
from grantry.deliberation.messages import messages
from grantry.deliberation.questions import Announcement
from grantry.deliberation.shapes import response_citing
from grantry.llm.structured import ask
from grantry.money.prices import PriceList
from grantry.society.library import PastAnswer, Publication

_RESPONSE_TOKENS = 12_000  # reasoning models think inside this limit too


@dataclass(frozen=True)
class Invitation:
    call: Announcement
    horizon: str
    prices: PriceList
    most: int  # that a proposal may cost
    terms: str  # how the call is decided, in our own words
    lab: str
    mandate: str
    investigator: Investigator
    record: list[PastAnswer]
    library: list[Publication]

    async def put_to(self, client: AsyncOpenAI, model: str) -> Answer:
        shape = response_citing(tuple(paper.name for paper in self.library))
        response = await ask(
            client, model, messages("investigator", self), shape, max_tokens=_RESPONSE_TOKENS
        )
        return response.answer()
