"""Replays an award under another panel, and says how each panel's judges behaved."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from grantry.api.proposal import JudgeReview
from grantry.api.review import MAYOR, Judge, Rescore
from grantry.protocol.rescoring import Comparison, JudgeSummary, Place, Rescoring
from grantry.society.decisions import Decision, Entrants, Rules, Submission, panel_score, ranked
from grantry.society.statistics import mean, spearman, spread


def contenders(submissions: Iterable[Submission], decisions: Mapping[str, Decision]) -> Entrants:
    """The proposals that reached the award."""
    decided = ((each, decisions.get(each.name)) for each in submissions)
    return {each: found for each, found in decided if found and (found.rank or found.phase == "Funded")}


def judge_summaries(reviews_of_each: Iterable[list[JudgeReview]]) -> list[JudgeSummary]:
    scores: dict[str, list[float]] = defaultdict(list)
    beside_others: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for reviews in reviews_of_each:
        for review in reviews:
            scores[review.judge].append(review.score)
            others = mean([each.score for each in reviews if each.judge not in (review.judge, MAYOR)])
            if others is not None:
                beside_others[review.judge].append((review.score, others))
    return [
        JudgeSummary(
            name=name,
            reviews=len(given),
            mean=mean(given),
            spread=spread(given),
            agreement=spearman(beside_others[name]),
        )
        for name, given in scores.items()
    ]


def _place(decision: Decision) -> Place:
    return Place(score=decision.score, rank=decision.rank, outcome=decision.reason)


def rescored(
    field: Entrants,
    rules: Rules,
    asked: Rescore,
    review_by: Callable[[Submission, Judge], JudgeReview | None],
) -> Rescoring:
    """With the award's budget, seed, handicaps and mayor's reviews. Every judge must have scored."""

    def scored_again(submission: Submission, awarded: Decision) -> Decision:
        reviews = [review for judge in asked.judges if (review := review_by(submission, judge))]
        assert len(reviews) == len(asked.judges)
        reviews += [each for each in awarded.reviews if each.judge == MAYOR]
        return awarded.updated(reviews=reviews, score=panel_score(reviews, asked.judges))

    changes = {name: value for name, value in asked if value is not None and name != "budget"}
    new_rules = rules.model_copy(
        update={"form": "Society", "review": rules.review.model_copy(update=changes)}
    )
    decisions = ranked({each: scored_again(each, awarded) for each, awarded in field.items()}, new_rules)
    rows = [
        Comparison(
            proposal=each.name,
            title=each.answer.title,
            awarded=_place(awarded),
            rescored=_place(decisions[each.name]),
            scores={review.judge: review.score for review in decisions[each.name].reviews},
        )
        for each, awarded in field.items()
    ]
    both = [(row.awarded.score, row.rescored.score or 0) for row in rows if row.awarded.score is not None]
    return Rescoring(
        asked=asked,
        awarding_panel=judge_summaries(each.reviews for each in field.values()),
        new_panel=judge_summaries(each.reviews for each in decisions.values()),
        agreement=spearman(both),
        proposals=sorted(rows, key=lambda row: row.rescored.rank or 0),
    )
