"""Feeds the cache from kopf's watches.

kopf only logs in and watches: its change handlers and finalizers would cost writes for every object, and its
indexes take minutes to build for thousands.
"""

import os
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import kopf

from grantry.kube.cache import Table
from grantry.kube.client import PAGE


class _NoDiffs(kopf.AnnotationsDiffBaseStorage):
    """kopf would copy each object several times at every event, for handlers that there are none of."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}


def _listener(table: Table[Any]) -> Callable[..., Awaitable[None]]:
    async def hear(event: kopf.RawEvent, **_: Any) -> None:
        table.hear(event["type"], dict(event["object"]))

    return hear


async def watch(tables: Iterable[Table[Any]], identity: Any) -> None:
    """Until a signal or the death of a watch. Given no identity, kopf needs the user to be in /etc/passwd."""
    registry, settings = kopf.OperatorRegistry(), kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.persistence.diffbase_storage = _NoDiffs()
    settings.scanning.disabled = True
    settings.queueing.idle_timeout = 0.1  # each object's worker keeps its last event, decoded, for so long
    settings.watching.chunk_size = PAGE
    settings.watching.server_timeout = 600
    in_cluster = "KUBERNETES_SERVICE_HOST" in os.environ
    kopf.on.login(registry=registry)(
        kopf.login_with_service_account if in_cluster else kopf.login_with_kubeconfig
    )
    for table in tables:
        version, plural = table.kind.api_version, table.kind.plural
        if table.labels:
            settings.watching.label_selectors[version, plural] = table.labels
        kopf.on.event(version, plural, id=plural, registry=registry)(_listener(table))
    await kopf.operator(
        registry=registry, settings=settings, identity=identity, clusterwide=True, standalone=True
    )
