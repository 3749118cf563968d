"""The metrics that come from the ledger."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from grantry.api.lab import Lab
from grantry.controller.metrics import families as the
from grantry.controller.metrics.families import Sheet
from grantry.money.prices import compute_cost
from grantry.store.readings import Reading

_IDLE_PERCENT = 5
_OF_KIND = {
    "call": (the.CALL_BUDGET, the.CALL_RESERVED, the.CALL_SPENT),
    "grant": (the.GRANT_BUDGET, the.GRANT_RESERVED, the.GRANT_SPENT),
}


class Spending:
    def __init__(self, sheet: Sheet, reading: Reading, labs: Iterable[Lab]) -> None:
        self._sheet, self._reading = sheet, reading
        self._cities = {city.id: (city.namespace, city.name) for city in reading.cities}
        self._accounts = {account.id: account for account in reading.commitments}
        # A deleted lab loses its series, as a deleted city does.
        self._labs = {(lab.namespace, lab.spec.city, lab.name) for lab in labs}

    def write(self) -> None:
        self._begin()
        self._tallies()
        self._commitments()
        self._pods()

    def _begin(self) -> None:
        """Series start at zero, or rate() would miss their first step."""
        add = self._sheet.add
        for _, namespace, name, pool in self._reading.cities:
            for family in (the.POOL, the.AVAILABLE):
                add(family, (namespace, name), pool)
            for family in (the.RESERVED, the.UNBILLED, the.POD_PRICE, the.GPUS, the.GPU_SECONDS):
                add(family, (namespace, name), 0)
            for purpose in the.PURPOSES:
                add(the.SPENT, (namespace, name, purpose), 0)
        for lab in self._labs:
            add(the.LAB_RESERVED, lab, 0)
            add(the.LAB_SPENT, lab, 0)

    def _tallies(self) -> None:
        add = self._sheet.add
        for tally in self._reading.tallies:
            city = self._cities[tally.city_id]
            add(the.SPENT, (*city, tally.purpose), tally.amount)
            add(the.AVAILABLE, city, -tally.amount)
            add(the.GPU_SECONDS, city, tally.gpu_seconds)
            if (lab := (*city, tally.lab)) in self._labs:
                add(the.LAB_SPENT, lab, tally.amount)
            if tally.model:
                add(the.MODEL_SPENT, (*city, tally.model), tally.amount)
                for kind in ("input", "cached", "output"):
                    add(the.TOKENS, (*city, tally.model, kind), getattr(tally, kind))

    def _call_above(self, path: list[int]) -> str:
        top = self._accounts.get(path[1])
        return top.name if top and top.kind == "call" else ""

    def _commitments(self) -> None:
        add = self._sheet.add
        for account in self._reading.commitments:
            city, lab = self._cities[account.city_id], self._reading.labs.get(account.id, "")
            if account.parent_id == account.city_id:
                add(the.RESERVED, city, account.reserved)
                add(the.AVAILABLE, city, -account.reserved)
            if (*city, lab) in self._labs:
                add(the.LAB_RESERVED, (*city, lab), account.reserved)
            if families := _OF_KIND.get(account.kind):
                parents = (self._call_above(account.path), lab) if account.kind == "grant" else ()
                for family, amount in zip(
                    families, (account.limit, account.reserved, account.spent), strict=True
                ):
                    add(family, (*city, *parents, account.name), amount)

    def _pods(self) -> None:
        add = self._sheet.add
        percents: dict[tuple[str, ...], list[float]] = defaultdict(list)
        for pod in self._reading.pods:
            city = self._cities[pod.path[0]]
            add(the.POD_PRICE, city, pod.hourly)
            add(the.UNBILLED, city, compute_cost(pod.hourly, pod.seconds))
            add(the.GPUS, city, pod.gpus)
            if call := self._call_above(pod.path):
                add(the.CALL_PODS, (*city, call), 1)
            if pod.gpu_utilization:
                percents[*city, self._accounts[pod.path[-2]].name] += pod.gpu_utilization
        for grant, figures in percents.items():
            add(the.GPU_UTILIZATION, grant, fmean(figures) / 100)
            add(the.IDLE_GPUS, grant, sum(figure < _IDLE_PERCENT for figure in figures))
