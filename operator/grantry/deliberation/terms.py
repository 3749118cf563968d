"""How a call is decided, as its investigators are told."""

from grantry.api.call import CallSpec
from grantry.api.review import Review
from grantry.llm.prompts import templates
from grantry.society.awards import CALLS_CHARGED

_prompts = templates(__package__)


def terms(call: CallSpec, review: Review, handicap: float) -> str:
    template = _prompts.get_template("call-terms.md.j2")
    return template.render(call=call, review=review, handicap=handicap, calls_charged=CALLS_CHARGED)
