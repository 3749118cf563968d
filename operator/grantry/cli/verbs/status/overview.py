"""What `status` shows of the objects that it found."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grantry.api.call import Call, CallCounts
from grantry.api.city import City
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun, RunSpending
from grantry.cli.advice import advice, errands, stuck_errand
from grantry.cli.amounts import CREDIT_HEADERS, credit_cells
from grantry.cli.output import money, table_lines
from grantry.cli.session import Session
from grantry.protocol.json import Json

_ROWS = 12  # of each table
_PAST_CALLS = 3
_BAR = 20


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
        name = name or found.name
        return f"{found.namespace}: {name}" if self.session.everywhere else name

    @property
    def calls(self) -> list[Call]:
        calls = self._of(Call)
        past = [each for each in calls if each.finished]
        return [each for each in calls if not each.finished] + past[:_PAST_CALLS]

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
                (*CREDIT_HEADERS, "# SPENT, = RESERVED"),
                ((self._name(each), *credit_cells(each), _bar(each)) for each in cities),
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
