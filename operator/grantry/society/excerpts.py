"""What a report shows of more than it has room for, and what it must not show."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from grantry.api.proposal import JudgeReview
from grantry.money.amounts import dollars
from grantry.protocol.library import Article, Listing
from grantry.protocol.report import (
    BANDS,
    MAX_BODY,
    MAX_CHECKS,
    MAX_EVIDENCE,
    MAX_SHARES,
    MAX_TEXT,
    Breakdown,
    Exhibit,
    JudgeProfile,
    Place,
    Share,
)
from grantry.society.rescoring import judge_summaries

_COMMAND_SHOWN = 160


def clipped(text: str, most: int = MAX_TEXT) -> str:
    return text if len(text) <= most else text[:most].rstrip() + " […]"


def breakdown(amounts: Iterable[tuple[str, str | None, int]]) -> Breakdown:
    """The largest of these names, kinds and micro-dollars, and the sum of the rest."""
    ordered = sorted((each for each in amounts if each[2]), key=lambda each: (-each[2], each[0]))
    shown, rest = ordered[:MAX_SHARES], ordered[MAX_SHARES:]
    return Breakdown(
        shares=[Share(name=name, kind=kind, amount=dollars(amount)) for name, kind, amount in shown],
        others=len(rest),
        rest=dollars(sum(each[2] for each in rest)),
    )


def around_the_line[T](ranked: Sequence[T], line: int, most: int) -> list[T]:
    """The best, and those on both sides of the funding line, which lies after the first `line`."""
    best = most // 2
    near = most - best
    start = max(best, min(line - near // 2, len(ranked) - near))
    return [*ranked[:best], *ranked[start : start + near]]


def bands(scores: Iterable[float | None]) -> list[int]:
    counts = [0] * BANDS
    for score in scores:
        if score is not None:
            counts[min(int(score * BANDS / 100), BANDS - 1)] += 1
    return counts


def judge_profiles(places: Sequence[Place], questions: Mapping[str, str]) -> list[JudgeProfile]:
    given = defaultdict(list)
    for place in places:
        for judge, score in place.scores.items():
            given[judge].append(score)
    reviews = (
        [JudgeReview(judge=judge, score=score, rationale="") for judge, score in place.scores.items()]
        for place in places
    )
    return [
        JudgeProfile(**dict(each), question=questions.get(each.name), bands=bands(given[each.name]))
        for each in judge_summaries(reviews)
    ]


def disagreement(place: Place) -> float:
    return max(place.scores.values(), default=0) - min(place.scores.values(), default=0)


def _quotable(paper: Listing, hinted: Collection[str]) -> bool:
    """An agent can repeat the hint that it was shown, and one that is not cleared may have found worse."""
    return bool(paper.cleared) and paper.name not in hinted


def _heading(paper: Listing, hinted: Collection[str]) -> dict[str, object]:
    fields = {name: getattr(paper, name) for name in Listing.model_fields}
    if _quotable(paper, hinted):
        return fields | {"abstract": clipped(paper.abstract)}
    return fields | {"abstract": "", "title": paper.name}


def exhibit(paper: Article, hinted: Collection[str]) -> Exhibit:
    fields = _heading(paper, hinted) | {
        "hinted": paper.name in hinted,
        "metrics": paper.metrics[:MAX_EVIDENCE],
        "more_figures": len(paper.metrics[MAX_EVIDENCE:]) + len(paper.evidence[MAX_EVIDENCE:]),
        "verifications": [_heading(each, hinted) for each in reversed(paper.verifications[:MAX_CHECKS])],
        "all_verifications": len(paper.verifications),
    }
    if _quotable(paper, hinted):
        fields |= {
            "body": clipped(paper.body, MAX_BODY),
            "prediction": clipped(paper.prediction or ""),
            "evidence": [
                each.model_copy(update={"printed_by": clipped(each.printed_by or "", _COMMAND_SHOWN)})
                for each in paper.evidence[:MAX_EVIDENCE]
            ],
        }
    return Exhibit.model_validate(fields)
