"""Measures of calls: how varied their portfolios are, how well their panels foresaw, and what they bought."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from grantry.api.call import Form
from grantry.money.amounts import dollars
from grantry.protocol.measures import CallOutcome, CityMeasures, Correlation, Measures, Project, RunOutcome
from grantry.society.duplicates import words_of
from grantry.society.reputation import is_improvement
from grantry.society.statistics import effective_number, mean, spearman


def _stands(run: RunOutcome) -> bool:
    return bool(run.cleared) and run.standing != "Refuted"


def _improved(run: RunOutcome) -> bool:
    return _stands(run) and is_improvement(run.improved, run.outcome, run.verification)


def result_of(project: Project) -> float | None:
    """The mean over its runs of the grader's score or, with no grader, of 1 for an improvement."""
    values = (
        _improved(run) if run.normalized is None else run.normalized * _stands(run) for run in project.runs
    )
    return mean(list(values))


def review_of(project: Project) -> float | None:
    return mean([run.review for run in project.runs if run.review is not None])


def _foresight(projects: Sequence[Project], later: Sequence[float | None]) -> Correlation:
    both = zip((project.score for project in projects), later, strict=True)
    pairs = [(score, value) for score, value in both if score is not None and value is not None]
    return Correlation(pairs=len(pairs), rho=spearman(pairs))


def measures_of(name: str, calls: Sequence[CallOutcome]) -> Measures:
    """Of one or more calls of the same form, taken together."""
    projects = [project for call in calls for project in call.projects]
    runs = [run for project in projects for run in project.runs]
    results, reviews = list(map(result_of, projects)), list(map(review_of, projects))
    roles = [project.role for project in projects if project.role]
    standing = sum(_stands(run) and run.outcome is not None for run in runs)
    improvements, spent = sum(map(_improved, runs)), dollars(sum(call.spent for call in calls))
    return Measures(
        name=name,
        form=calls[0].form,
        calls=len(calls),
        completed=all(call.completed for call in calls),
        proposed=sum(call.proposed for call in calls),
        funded=len(projects),
        topics=effective_number([words_of(project.proposal) for project in projects]),
        roles=effective_number([[role] for role in roles]),
        by_role=dict(Counter(sorted(roles))),
        score_and_result=_foresight(projects, results),
        score_and_review=_foresight(projects, reviews),
        papers=sum(run.outcome is not None for run in runs),
        reviewed=sum(run.review is not None for run in runs),
        mean_review=mean([each for each in reviews if each is not None]),
        mean_result=mean([each for each in results if each is not None]),
        results=standing,
        improvements=improvements,
        spent=spent,
        results_per_dollar=standing / spent if spent else None,
        improvements_per_dollar=improvements / spent if spent else None,
    )


def city_measures(calls: Sequence[CallOutcome]) -> CityMeasures:
    """A call that is still at work has spent more than it has shown, so it does not count for its form."""
    forms = {
        form: [each for each in calls if each.form == form and each.completed] for form in get_args(Form)
    }
    return CityMeasures(
        calls=[measures_of(call.name, [call]) for call in calls],
        forms=[measures_of(form, completed) for form, completed in forms.items() if completed],
    )
