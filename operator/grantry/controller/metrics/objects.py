"""The metrics that count resources. They need no database, and forget what is deleted."""

from typing import get_args

from grantry.api.resource import Resource
from grantry.api.run import PaperOutcome, RunPhase, Verdict
from grantry.controller.metrics import families as the
from grantry.controller.metrics.families import Sheet
from grantry.controller.world import Cache

type CityLabels = tuple[str, str]


def _condition(resource: Resource) -> tuple[str, str]:
    """The one that is true, and its reason."""
    true = ((each.type, each.reason) for each in resource.status.conditions if each.status == "True")
    return next(true, ("Reconciling", "Unseen"))


def _note_state(sheet: Sheet, city: CityLabels, resource: Resource) -> None:
    if not resource.finished:
        sheet.add(the.OBJECTS, (*city, type(resource).__name__, *_condition(resource)), 1)


def _cities(sheet: Sheet, cache: Cache) -> None:
    for each in cache.cities:
        city = each.namespace, each.name
        _note_state(sheet, city, each)
        sheet.add(the.LEDGER_BEHIND, city, _condition(each)[1] == "LedgerBehind")
        sheet.add(the.BLOCKED, city, 0)
        for phase in get_args(RunPhase):
            sheet.add(the.RUNS, (*city, phase), 0)
        for verdict in get_args(Verdict):
            sheet.add(the.VERDICTS, (*city, verdict, "None"), 0)
        for outcome in get_args(PaperOutcome):
            sheet.add(the.PAPERS, (*city, outcome), 0)


def _calls(sheet: Sheet, cache: Cache) -> None:
    for call in cache.calls:
        city = call.namespace, call.spec.city
        _note_state(sheet, city, call)
        sheet.add(the.CALLS, (*city, call.status.phase or "Pending"), 1)
        if not call.finished:
            sheet.add(the.CALL_STATE, (*city, call.name, *_condition(call)), 1)
        for outcome in ("proposed", "declined", "funded"):
            sheet.add(the.ANSWERS, (*city, outcome), getattr(call.status.counts, outcome, 0))


def _grants(sheet: Sheet, cache: Cache) -> None:
    best: dict[tuple[str, ...], float] = {}
    for grant in cache.grants:
        city = grant.namespace, grant.spec.city
        _note_state(sheet, city, grant)
        for run in cache.runs.under(grant.namespace, grant.name):
            status, ruling = run.status, run.spec.ruling
            _note_state(sheet, city, run)
            sheet.add(the.RUNS, (*city, status.phase or "Pending"), 1)
            sheet.add(the.BLOCKED, city, status.blocked_requests or 0)
            if status.verdict:
                sheet.add(the.VERDICTS, (*city, status.verdict, ruling.decision if ruling else "None"), 1)
            if status.cleared and status.paper:
                sheet.add(the.PAPERS, (*city, status.paper.outcome), 1)
            if status.cleared and status.result and grant.spec.task:
                task, score = (*city, grant.spec.task), status.result.normalized
                best[task] = max(score, best.get(task, score))
    for labels, score in best.items():
        sheet.add(the.BEST_SCORE, labels, score)


def count_objects(sheet: Sheet, cache: Cache) -> None:
    _cities(sheet, cache)
    _calls(sheet, cache)
    _grants(sheet, cache)
