"""kstatus conditions, all derived from one statement of where an object stands."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from grantry.api.resource import Condition

_MESSAGE_LENGTH = 4000


@dataclass(frozen=True)
class Readiness:
    """Reconciling will move on by itself, or once what it names exists. Stalled needs a person."""

    state: Literal["Ready", "Reconciling", "Stalled"]
    reason: str
    message: str = ""


def conditions(
    previous: list[Condition], readiness: Readiness, generation: int, now: datetime
) -> list[Condition]:
    since = {(each.type, each.status): each.last_transition_time for each in previous}
    truths: dict[str, Literal["True", "False"]] = {"Ready": "False", readiness.state: "True"}
    return [
        Condition(
            type=name,
            status=truth,
            reason=readiness.reason,
            message=" ".join(readiness.message[:_MESSAGE_LENGTH].split()),
            observed_generation=generation,
            last_transition_time=since.get((name, truth), now.replace(microsecond=0)),
        )
        for name, truth in truths.items()
    ]


def listing(items: list[str], most: int = 5) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
