"""What a call offers, and how it is decided, as those who answer it are told."""

from dataclasses import dataclass

from grantry.api.call import CallSpec
from grantry.api.review import Review
from grantry.deliberation.questions import Announcement
from grantry.llm.prompts import templates
from grantry.money.prices import PriceList
from grantry.society.awards import CALLS_CHARGED

_prompts = templates(__package__)


@dataclass(frozen=True)
class Offer:
    call: Announcement
    horizon: str
    prices: PriceList
    most: int  # that one project may cost


def terms(call: CallSpec, review: Review, handicap: float) -> str:
    template = _prompts.get_template("call-terms.md.j2")
    return template.render(call=call, review=review, handicap=handicap, calls_charged=CALLS_CHARGED)
