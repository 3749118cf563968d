"""The outcome of a call as tables, from the statuses that any mayor can read."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import shorten

from rich import box
from rich.table import Table
from rich.text import Text

from grantry.cli.output import one_line
from hack.demo.observation import Observation

Row = Sequence[str | None]


def _table(title: str, headings: list[str], rows: Iterable[Row]) -> Table:
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:  # as Text, which is never read as markup
        table.add_row(*(Text(shorten(one_line(cell or "-"), 400)) for cell in row))
    return table


def _number(value: float | None, form: str) -> str | None:
    return None if value is None else form.format(value)


def _dollars(value: float | None) -> str | None:
    return _number(value, "${:.4f}")


def _proposals(seen: Observation) -> Iterator[Row]:
    offered = (proposal for proposal in seen.proposals if proposal.spec.decision == "Propose")
    for proposal in sorted(offered, key=lambda each: (each.status.rank is None, each.status.rank)):
        spec, status = proposal.spec, proposal.status
        judges = ", ".join(f"{review.judge} {review.score:g}" for review in status.reviews)
        rank, score = _number(status.rank, "{}"), _number(status.score, "{:.1f}")
        yield rank, spec.investigator, spec.title, judges, score, _dollars(status.cost), status.phase


def _declines(seen: Observation) -> Iterator[Row]:
    for spec in (proposal.spec for proposal in seen.proposals if proposal.spec.decision == "Decline"):
        yield spec.investigator, spec.title, spec.argument
    for reason in seen.call.status.unanswered:
        yield None, "No answer", reason


def _awards(seen: Observation) -> Iterator[Row]:
    for grant in seen.grants:
        credit = grant.status.credit
        spent, returned = (credit.spent, credit.returned) if credit else (None, None)
        yield grant.name, grant.status.phase, *map(_dollars, (grant.spec.budget, spent, returned))


def _results(seen: Observation) -> Iterator[Row]:
    for run in seen.runs:
        status, result, paper = run.status, run.status.result, run.status.paper
        claim = f"{paper.verification or paper.outcome}: {paper.title}" if paper else run.message
        score = f"{result.normalized:.3f}" if result else None
        improved = ("yes" if result.improved else "no") if result else None
        yield run.name, status.stop_reason or status.phase, claim, score, improved, status.verdict


def tables(seen: Observation) -> list[Table]:
    return [
        _table("Proposals", ["Rank", "By", "Title", "Judges", "Score", "Cost", "Outcome"], _proposals(seen)),
        _table("Declines", ["By", "Title", "Argument"], _declines(seen)),
        _table("Awards", ["Grant", "Phase", "Budget", "Spent", "Returned"], _awards(seen)),
        _table(
            "Results (the grader's score; 1 matches the task's withheld reference)",
            ["Run", "Stopped", "The agent's paper", "Score", "Beat baseline", "Verdict"],
            _results(seen),
        ),
    ]
