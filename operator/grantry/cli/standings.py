"""A call's proposals in order, and their reviews."""

from collections.abc import Iterable
from math import inf

from grantry.api.proposal import JudgeReview, Proposal
from grantry.cli.output import one_line, paragraph, say


def author(proposal: Proposal) -> str:
    return f"{proposal.spec.lab}/{proposal.spec.investigator}"


def counted(proposal: Proposal) -> float:
    """The score that it is ranked by."""
    return (proposal.status.score or 0) - (proposal.status.handicap or 0)


def reviews_of(proposal: Proposal) -> list[JudgeReview]:
    return [*filter(None, [proposal.status.triage]), *proposal.status.reviews]


def ranked(proposals: Iterable[Proposal]) -> list[Proposal]:
    """By rank or, before the award, by score. Those with neither come next, and declines last."""

    def place(each: Proposal) -> tuple[bool, float, bool, float, str]:
        status = each.status
        return (
            each.spec.decision == "Decline",
            status.rank or inf,
            status.score is None,
            -counted(each),
            each.name,
        )

    return sorted(proposals, key=place)


def say_reviews(reviews: Iterable[JudgeReview], indent: int) -> None:
    for review in reviews:
        say(f"{one_line(review.judge)}: {review.score:g}", indent=indent, bold=True)
        if review.rationale:
            paragraph(review.rationale, indent=indent + 2)
