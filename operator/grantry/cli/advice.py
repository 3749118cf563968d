"""What a person can do about an object, by the reason of its Ready condition."""

from typing import Any

from grantry.api.city import City
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun

_APPLY = "Apply what the message names, or correct the name."
_CHART = (
    "Correct the name, or ask the admin to add it to the chart. `kubectl grantry doctor` lists what it has."
)
RAISE_POOL = "Raise the pool: `kubectl grantry pool {city} --add DOLLARS`."
_RAISE_BUDGET = "Raise the budget that the message names, with `kubectl edit`."
_ADMIN = "Tell the admin."
_BY_REASON = {
    **dict.fromkeys(("CityNotFound", "LabNotFound", "TaskNotFound", "FilesNotFound"), _APPLY),
    **dict.fromkeys(("CallNotFound", "GrantNotFound", "RunNotFound"), _APPLY),
    **dict.fromkeys(("ModelNotFound", "DatasetNotFound", "UnknownGpuType"), _CHART),
    **dict.fromkeys(("ModelUnpriced", "LedgerBehind", "LedgerUnavailable", "InternalError"), _ADMIN),
    **dict.fromkeys(("PodRefused", "ServiceNotFound", "NotIsolated", "PlatformFault"), _ADMIN),
    **dict.fromkeys(
        ("NotInvited", "NotExternal", "AlreadyAnswered"), "Correct the Lab, or delete the proposal."
    ),
    **dict.fromkeys(
        ("AwardLost", "Forgotten"), "Unless the admin has a later database, `kubectl delete {it}`."
    ),
    "PaperNotFound": "Correct `cites`. `kubectl grantry papers` lists the library.",
    "BadMetricPath": "Correct the path in the ResearchTask. `kubectl grantry task check` tries it.",
    "NotAwarded": "Remove `proposal`: only an award may set it.",
    "LotteryRequired": "Give the call a review.lotteryBand above 0: `kubectl edit {it}`.",
    "BadCitation": "Correct the proposal's `cites` or `verifies`: `kubectl edit {it}`.",
    "Overcommitted": RAISE_POOL,
    "BudgetTooSmall": "Raise its budget: `kubectl edit {it}`.",
    "DeliberationBudgetSpent": "Raise the call's deliberationBudget: `kubectl edit {it}`.",
    "AwardHeld": "Read `kubectl grantry proposals {name}`, then `kubectl grantry review {name} --award`.",
    "ModelUnavailable": "If this lasts, `kubectl grantry doctor --probe` tries each of the city's models.",
    "BadAnswer": "Any edit to the call, its city or a lab asks again. Another model may answer better.",
    "Unschedulable": "Ask the admin for a node that fits, or `kubectl delete {it}`.",
    "ImageUnavailable": "Push the image, or correct it in the ResearchTask.",
    "TaskFault": "Read `kubectl grantry logs {name}`, mend the task, and fund the work again.",
}


def errands(found: Resource) -> dict[str, Any]:
    """Work beside the object's own, such as a city's conferences. Each has a reason and a message."""
    return {name: value for name, value in found.status if hasattr(value, "reason")}


def stuck_errand(found: Resource) -> str | None:
    """The reason of one that needs a person."""
    reasons = (each.reason for each in errands(found).values())
    return next((each for each in reasons if each in ("InsufficientCredit", "ModelNotFound")), None)


def waits_for_pool(found: Resource) -> bool:
    if found.reason == "Suspended":
        return not getattr(getattr(found, "spec", None), "suspend", False)
    return found.reason == "InsufficientCredit" and "the pool of" in found.message


def advice(found: Resource) -> str | None:
    """None if the object needs nobody."""
    if not found.seen:
        return None  # the person may just have acted
    text = _BY_REASON.get(found.reason or "")
    if isinstance(found, ResearchRun):
        if found.phase == "Completed" and found.status.verdict != "PASS" and not found.spec.ruling:
            text = (
                "Read `kubectl grantry logs {name}`, then `kubectl grantry rule {name} accept` or `reject`."
            )
        elif found.phase == "Suspended" and found.spec.suspend:
            text = "Remove `suspend` to resume it: `kubectl edit {it}`."
    elif isinstance(found, City) and found.spec.suspend:
        text = "Resume it: `kubectl grantry pool {name} --resume`."
    elif found.finished:
        text = None
    if found.reason == "InsufficientCredit":
        text = RAISE_POOL if waits_for_pool(found) else _RAISE_BUDGET
    if not text and (stuck := stuck_errand(found)):
        text = _BY_REASON.get(stuck, RAISE_POOL)
    city = found.name if isinstance(found, City) else getattr(getattr(found, "spec", None), "city", "CITY")
    return text and text.format(it=found.reference, name=found.name, city=city)
