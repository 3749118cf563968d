"""`kubectl grantry status`."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import click

from grantry.api.call import Call, CallCounts
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun, RunSpending
from grantry.cli.advice import advice, errands, stuck_errand
from grantry.cli.options import with_session
from grantry.cli.output import emit, money, one_line, table_lines
from grantry.cli.session import Session
from grantry.cli.verbs.pool import credit_cells
from grantry.cli.verbs.status.following import Selection, changes, fill
from grantry.kube.wire import ApiError, kind_of
from grantry.protocol.json import Json

_ROWS = 12  # of each table
_PAST_CALLS = 3
_BAR = 20
# Runs that passed and grants that have settled are most of a city's history, and are only counted.
_SELECTIONS = (
    (City, ""),
    (Lab, "status.phase!=Active"),
    (Call, ""),
    (Grant, "status.phase!=Settled"),
    (ResearchRun, "status.verdict!=PASS"),
)


def _bar(city: City) -> str:
    credit = city.status.credit
    if not credit or not (whole := max(credit.pool, credit.spent + credit.reserved)):
        return ""
    spent, taken = (round(_BAR * part / whole) for part in (credit.spent, credit.spent + credit.reserved))
    return f"[{'#' * spent}{'=' * (taken - spent)}{'.' * (_BAR - taken)}]"


def _capped(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    if rows:
        yield ""
        yield from table_lines(headers, rows[:_ROWS])
    if len(rows) > _ROWS:
        yield f"and {len(rows) - _ROWS:,} more, which -o json lists"


@dataclass
class Overview:
    found: list[Resource]
    all_runs: int
    session: Session

    def _of[R: Resource](self, kind: type[R]) -> list[R]:
        return [each for each in self.found if isinstance(each, kind)]

    def _name(self, found: Resource, name: str | None = None) -> str:
        return f"{found.namespace}: " * self.session.everywhere + (name or found.name)

    @property
    def calls(self) -> list[Call]:
        calls = self._of(Call)
        return [each for each in calls if not each.finished] + [each for each in calls if each.finished][
            :_PAST_CALLS
        ]

    @property
    def live_runs(self) -> list[ResearchRun]:
        live = (each for each in self._of(ResearchRun) if not each.finished)
        return sorted(live, key=lambda each: each.phase in (None, "Pending", "Suspended"))

    @property
    def phases(self) -> dict[str, int]:
        counts = Counter(each.phase or "Pending" for each in self._of(ResearchRun))
        counts["Completed"] += max(self.all_runs - counts.total(), 0)
        return dict(sorted((+counts).items()))

    @property
    def needy(self) -> list[tuple[Resource, str]]:
        """A failed run is counted and not listed: nothing would ever take it off the list."""
        return [
            (each, self.session.aimed(text, each))
            for each in self.found
            if each.phase != "Failed" and (text := advice(each))
        ]

    def to_json(self) -> Json:
        return {
            "cities": [each.to_json() for each in self._of(City)],
            "calls": [each.to_json() for each in self.calls],
            "runsByPhase": self.phases,
            "liveRuns": [each.to_json() for each in self.live_runs],
            "needsYou": [
                {
                    "namespace": each.namespace,
                    "object": each.reference,
                    "message": each.message,
                    "advice": text,
                }
                for each, text in self.needy
            ],
        }

    def _call_row(self, call: Call) -> tuple[object, ...]:
        counts, credit = call.status.counts or CallCounts(), call.status.credit
        amounts = money(call.spec.budget), money(credit.spent if credit else None)
        tallies = counts.invited, counts.proposed, counts.declined, counts.funded
        return self._name(call), call.phase, *amounts, *tallies, call.message

    def lines(self) -> Iterator[str]:
        if cities := self._of(City):
            yield from table_lines(
                ("CITY", "PHASE", "POOL", "AVAILABLE", "RESERVED", "SPENT", "# SPENT, = RESERVED"),
                ((self._name(each), each.phase, *credit_cells(each), _bar(each)) for each in cities),
            )
        else:
            yield "There is no City here. `kubectl grantry init` writes one; -n looks in another namespace."
        affairs = [
            (self._name(city), name, money(each.spent), each.message)
            for city in cities
            for name, each in errands(city).items()
        ]
        yield from _capped(("CITY", "BETWEEN CALLS", "SPENT", "MESSAGE"), affairs)
        headers = ("CALL", "PHASE", "BUDGET", "SPENT", "INVITED", "PROPOSED", "DECLINED", "FUNDED", "MESSAGE")
        yield from _capped(headers, [self._call_row(each) for each in self.calls])
        runs = [
            (
                self._name(each),
                each.phase,
                money((each.status.spent or RunSpending()).total),
                each.message,
            )
            for each in self.live_runs
        ]
        yield from _capped(("RUN", "PHASE", "SPENT", "MESSAGE"), runs)
        if phases := self.phases:
            yield ""
            yield "Runs: " + ", ".join(f"{count:,} {phase}" for phase, count in phases.items())
        needs = [(self._name(each, each.reference), _need(each), text) for each, text in self.needy]
        yield from _capped(("NEEDS YOU", "REASON", "NEXT"), needs)


def _need(found: Resource) -> str | None:
    verdict = found.status.verdict if isinstance(found, ResearchRun) else None
    return verdict or stuck_errand(found) or found.reason


def _count_runs(session: Session) -> int:
    page = next(session.pages(kind_of(ResearchRun), limit=1))
    count: int = len(page["items"]) + page["metadata"].get("remainingItemCount", 0)
    return count


def _overview(session: Session, selections: Sequence[Selection], all_runs: int) -> Overview:
    def age(each: Resource) -> tuple[datetime, str]:
        return each.metadata.creation_timestamp or datetime.now(UTC), each.name

    found = [each for selection in selections for each in sorted(selection.found, key=age, reverse=True)]
    return Overview(found, all_runs, session)


def _redraw(lines: list[str]) -> None:
    """In place, with the terminal's wrapping off meanwhile, so that nothing scrolls."""
    shown = lines[: shutil.get_terminal_size().lines - 1]
    click.echo("\x1b[?7l\x1b[H" + "".join(f"\x1b[2K{line}\n" for line in shown) + "\x1b[J\x1b[?7h", nl=False)


def _watch(session: Session, selections: Sequence[Selection]) -> None:
    last: object = None
    all_runs = 0
    if sys.stdout.isatty() and not session.json:
        click.clear()
    for _ in changes(selections):
        with suppress(ApiError):  # the selections report an outage
            all_runs = _count_runs(session)
        overview = _overview(session, selections, all_runs)
        outage = next((one_line(str(each.outage)) for each in selections if each.outage), None)
        shown = overview.to_json() | {"outage": outage} if session.json else [outage, *overview.lines()]
        if shown == last:
            continue
        last = shown
        if session.json:
            emit(shown, indent=None)
            continue
        heading = (
            f"Out of date. {outage}" if outage else f"Last change {datetime.now().astimezone():%H:%M:%S}"
        )
        lines = [heading, "", *overview.lines()]
        if sys.stdout.isatty():
            _redraw(lines)
        else:
            click.echo("\n".join([*lines, ""]))


@click.command()
@click.option(
    "-w", "--watch", is_flag=True, help="Keep it up to date until Ctrl-C. With -o json, a line a change."
)
@with_session(everywhere=True)
def command(session: Session, watch: bool) -> None:
    """Show each city's credit, its calls, the runs under way, and whatever needs you."""
    all_runs = _count_runs(session)  # also signs in, once, before the threads do
    selections = [Selection(session, kind, where) for kind, where in _SELECTIONS]
    fill(selections)
    if watch:
        _watch(session, selections)
    elif session.json:
        emit(_overview(session, selections, all_runs).to_json())
    else:
        click.echo("\n".join(_overview(session, selections, all_runs).lines()))
