"""Adds and removes the finalizer that keeps an object until it is billed."""

from typing import Any

from grantry.api.resource import Resource
from grantry.controller.waiting import NotYet
from grantry.controller.world import World
from grantry.kube.wire import kind_of
from grantry.manifests.names import FINALIZER


async def set_finalizer(world: World, resource: Resource, *, present: bool) -> None:
    metadata = resource.metadata
    if (FINALIZER in metadata.finalizers) != present:
        change = finalizer_patch(metadata.finalizers, metadata.resource_version, present=present)
        changed = await world.kube.patch(kind_of(type(resource)), resource.namespace, resource.name, change)
        world.cache.tables[resource.plural].put(changed)
        if present and not changed:
            raise NotYet  # it is gone already, and must not be funded


def finalizer_patch(finalizers: list[str], version: str, *, present: bool) -> dict[str, Any]:
    """With the version that was read, so that another controller's finalizer is never lost."""
    others = [each for each in finalizers if each != FINALIZER]
    return {"metadata": {"resourceVersion": version, "finalizers": others + [FINALIZER] * present}}
