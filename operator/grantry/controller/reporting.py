"""Writes statuses and Events."""

import logging
from typing import Any

from grantry.api.lab import Lab
from grantry.api.proposal import Proposal
from grantry.api.resource import Credit, Printed, Resource, Status
from grantry.controller.world import World, key_of, now
from grantry.kube.client import EVENTS
from grantry.kube.wire import ApiError
from grantry.lifecycle.conditions import Readiness, conditions
from grantry.manifests import resources
from grantry.money.accounts import Account
from grantry.money.amounts import dollars, printed

log = logging.getLogger(__name__)


def _headline(status: Status) -> tuple[str | None, str | None]:
    return getattr(status, "phase", None), next((each.reason for each in status.conditions), None)


def _is_news(resource: Resource, status: Status) -> bool:
    """Labs that are in order from the first, and Proposals, come in thousands and would drown the rest."""
    phase, _ = headline = _headline(status)
    new_and_active = isinstance(resource, Lab) and not resource.ready and phase == "Active"
    return not (new_and_active or isinstance(resource, Proposal)) and headline != _headline(resource.status)


async def report(world: World, resource: Resource, status: Status, readiness: Readiness) -> None:
    """Writes the status if it has changed, and an Event if the phase or the reason has."""
    table = world.cache.tables[resource.plural]
    latest: Resource | None = table.get(resource.namespace, resource.name)
    if not latest or latest.metadata.uid != resource.metadata.uid:
        return
    generation = resource.metadata.generation
    update = {"conditions": conditions(latest.status.conditions, readiness, generation, now())}
    status = status.model_copy(update=update | {"observed_generation": generation})
    if (body := status.to_json()) == latest.status.to_json():
        return
    table.put(await world.kube.replace_status(resource, body))
    if _is_news(latest, status):
        message = status.conditions[0].message
        event = resources.event(
            resource, readiness.reason, message, now(), warning=readiness.state == "Stalled"
        )
        try:
            await world.kube.create(EVENTS, event)
        except ApiError as error:
            log.debug("No Event for %s: %s", key_of(resource), error)  # its namespace may be terminating


def credit_of(account: Account | None, budget: int) -> dict[str, Any]:
    """The `credit` and `printed` fields of a call's or a grant's status."""
    if not account:
        return {"printed": Printed(budget=printed(budget))}
    returned = max(min(budget, account.limit) - account.claim, 0)
    if account.kind == "call" and account.closed_at:
        returned = max(budget - account.claim, 0)  # a reopened call's limit is only what its grants need
    return {
        "credit": Credit(
            reserved=dollars(account.reserved), spent=dollars(account.spent), returned=dollars(returned)
        ),
        "printed": Printed(budget=printed(budget), spent=printed(account.spent)),
    }
