"""How a reconciler says that its object must wait."""

from grantry.api.resource import Resource
from grantry.controller.world import World, key_of
from grantry.lifecycle.conditions import Readiness


class Blocked(Exception):  # noqa: N818 (not an error: the object waits)
    """An object cannot go on until something changes. It says what, and looks again after `retry` seconds."""

    def __init__(self, reason: str, message: str, *, stalled: bool = False, retry: float = 30) -> None:
        self.readiness = Readiness("Stalled" if stalled else "Reconciling", reason, message)
        self.retry = retry


class NotYet(Exception):  # noqa: N818
    """A wait of a moment, not worth a status."""


def explain(world: World, resource: Resource, blocked: Blocked) -> Readiness:
    world.queue.add_after(key_of(resource), blocked.retry)
    return blocked.readiness
