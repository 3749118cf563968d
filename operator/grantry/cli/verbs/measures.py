"""`kubectl grantry measures`."""

import click

from grantry.api.call import Call
from grantry.api.city import City
from grantry.cli.options import with_session
from grantry.cli.output import UNDEFINED, emit, figure, money, note, say, table
from grantry.cli.session import Session
from grantry.protocol.measures import (
    MEASURES_PATH,
    OUTCOME_PATH,
    CallOutcome,
    CityMeasures,
    Correlation,
    Measures,
)
from grantry.society.measures import result_of, review_of

_LEGEND = (
    "TOPICS and ROLES are effective numbers among the funded proposals. SCORE~ is Spearman's rho\n"
    f"between the panel's scores and what came later, with the number of pairs.\n{UNDEFINED}"
)


def _correlation(found: Correlation) -> str:
    return f"{figure(found.rho)} ({found.pairs})"


def _tables(rows: dict[str, Measures]) -> None:
    table(
        ("CALL", "FORM", "PROPOSED", "FUNDED", "TOPICS", "ROLES", "SCORE~RESULT", "SCORE~REVIEW", "BY ROLE"),
        (
            (
                *(name, each.form, each.proposed, each.funded, figure(each.topics), figure(each.roles)),
                *(_correlation(each.score_and_result), _correlation(each.score_and_review)),
                ", ".join(f"{role} {count}" for role, count in each.by_role.items()) or None,
            )
            for name, each in rows.items()
        ),
    )
    say()
    table(
        (
            "CALL",
            "SPENT",
            "RESULTS",
            "PER $",
            "IMPROVEMENTS",
            "PER $",
            "MEAN RESULT",
            "MEAN REVIEW",
            "REVIEWED",
        ),
        (
            (
                *(name, money(each.spent), each.results, figure(each.results_per_dollar)),
                *(each.improvements, figure(each.improvements_per_dollar), figure(each.mean_result)),
                *(figure(each.mean_review, ".1f"), f"{each.reviewed} of {each.papers}"),
            )
            for name, each in rows.items()
        ),
    )
    say()


def _projects(call: CallOutcome) -> None:
    table(
        ("PROPOSAL", "ROLE", "SCORE", "RESULT", "REVIEW", "THE REVIEWER'S REASONS"),
        (
            (
                *(each.name, each.role, figure(each.score, ".1f"), figure(result_of(each))),
                *(figure(review_of(each), ".1f"), " ".join(run.rationale or "" for run in each.runs)),
            )
            for each in call.projects
        ),
    )


@click.command()
@click.argument("city", required=False)
@click.option("--call", metavar="NAME", help="List that call's projects, with their results and reviews.")
@with_session()
def command(session: Session, city: str | None, call: str | None) -> None:
    """Show how varied each call's funded work is, how well the scores foretold it, and what it bought.

    A form's rows take its completed calls together. Reviews exist only for calls that set spec.paperReview.
    """
    if call:
        outcome = session.clerk.get(OUTCOME_PATH.format(call=session.name(Call, call)), CallOutcome)
        if session.json:
            emit({"projects": outcome.projects})
        else:
            _projects(outcome)
        return
    city = session.name(City, city)
    found = session.clerk.get(MEASURES_PATH.format(city=city), CityMeasures)
    if session.json:
        emit(found)
        return
    if not found.calls:
        say(f"No call of the city {city} has made its award yet.")
        return
    calls = {each.name if each.completed else f"{each.name} (running)": each for each in found.calls}
    _tables(calls | {f"all {each.form} ({each.calls})": each for each in found.forms})
    say(_LEGEND, dim=True)
    if unread := [each.name for each in found.calls if each.completed and each.reviewed < each.papers]:
        patch = """--type merge -p '{"spec": {"paperReview": {}}}'"""
        note(f"To have papers reviewed: kubectl patch call {unread[-1]} -n {session.namespace} {patch}")
