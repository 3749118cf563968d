"""A call's proposals in order, and why one of them lost."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf

from grantry.api.proposal import JudgeReview, Proposal
from grantry.cli.output import money, one_line, paragraph, say
from grantry.money.amounts import micros, printed


def author(proposal: Proposal) -> str:
    return f"{proposal.spec.lab}/{proposal.spec.investigator}"


def points(score: float | None) -> str | None:
    return None if score is None else f"{score:.1f}"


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


def loss(lost: Proposal, rivals: Sequence[Proposal]) -> Iterator[str]:
    """What the proposal's own status does not say. `rivals` are all of its call's answers."""
    score, rank, reviews = lost.status.score, lost.status.rank, lost.status.reviews
    if score is None or rank is None:
        return
    funded = [each for each in ranked(rivals) if each.phase == "Funded"]
    ahead = [each for each in funded if (each.status.rank or 0) < rank]
    scores = [counted(each) for each in funded]
    among = f"It scored {score:g}, and was ranked {rank} of {sum(bool(each.status.rank) for each in rivals)}."
    yield among + (
        f" Funded: {len(funded)}, down to a score of {min(scores):g}." if funded else " None was funded."
    )
    if handicap := lost.status.handicap:
        yield f"Its author's recent proposals cost it {handicap:g} points, by their calls' applicationCost."
    if lost.reason == "OutOfBudget":
        if ahead:
            taken = sum(micros(each.status.cost or 0) for each in ahead)
            yield f"Those funded ahead of it took {printed(taken)}."
        if by_lot := [each.name for each in ahead if counted(each) <= counted(lost)]:
            yield f"The lot put {by_lot[-1]}, which scored no more, ahead of it."
        if behind := funded[len(ahead) :]:
            yield f"{behind[0].name} ranked lower, but its {money(behind[0].status.cost)} fitted."
    if len({each.score for each in reviews}) > 1:
        harshest = min(reviews, key=lambda each: each.score)
        yield f"The judge {harshest.judge} thought least of it: {harshest.score:g}."


def say_reviews(reviews: Iterable[JudgeReview], indent: int) -> None:
    for review in reviews:
        say(f"{one_line(review.judge)}: {review.score:g}", indent=indent, bold=True)
        if review.rationale:
            paragraph(review.rationale, indent=indent + 2)
