"""The API server, in plain dictionaries: the client's own models cost several times as much to decode."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import asynccontextmanager
from decimal import Decimal
from itertools import batched
from typing import Any

import aiohttp
import orjson
from kubernetes.aio import config
from kubernetes.aio.client import ApiClient, Configuration
from kubernetes.utils.quantity import parse_quantity

from grantry.api.resource import Resource
from grantry.kube.wire import ApiError, Kind, kind_of, refusal
from grantry.protocol.json import Json

_TIMEOUT = 20
PAGE = 500
_AT_ONCE = 16

CLAIMS = Kind("v1", "persistentvolumeclaims")
CONFIG_MAPS = Kind("v1", "configmaps")
EVENTS = Kind("v1", "events")
JOBS = Kind("batch/v1", "jobs")
LEASES = Kind("coordination.k8s.io/v1", "leases")
NAMESPACES = Kind("v1", "namespaces")
POLICIES = Kind("networking.k8s.io/v1", "networkpolicies")
PODS = Kind("v1", "pods")
QUOTAS = Kind("v1", "resourcequotas")
SECRETS = Kind("v1", "secrets")
VOLUMES = Kind("v1", "persistentvolumes")


def quantity(text: str) -> Decimal:
    amount: Decimal = parse_quantity(text)
    return amount


async def in_batches(requests: Iterable[Awaitable[None]]) -> None:
    """A call's thousands of writes must not queue ahead of the lease's renewal or the stopping of a pod."""
    for batch in batched(requests, _AT_ONCE):
        await asyncio.gather(*batch)


class Kube:
    def __init__(self, client: ApiClient) -> None:
        self._client = client

    async def _request(
        self, method: str, path: str, body: Any = None, *, media: str = "json", benign: int = 0, **query: Any
    ) -> Json | None:
        """None if the answer has the `benign` status."""
        method, url, headers, *_ = await self._client.param_serialize(
            method,
            path,
            query_params=[(key, value) for key, value in query.items() if value],
            header_params={"Accept": "application/json", "Content-Type": f"application/{media}"},
            auth_settings=["BearerToken"],
        )
        try:
            response = await self._client.call_api(method, url, headers, body, _request_timeout=_TIMEOUT)
            data = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise ApiError(0, f"The API server did not answer: {error!r}") from error
        if response.status == benign:
            return None
        if response.status >= 400:
            raise refusal(response.status, data)
        answer: Json = orjson.loads(data)
        return answer

    async def get(self, kind: Kind, namespace: str | None, name: str) -> Json | None:
        return await self._request("GET", kind.path(namespace, name), benign=404)

    async def pages(self, kind: Kind, namespace: str | None = None, labels: str = "") -> AsyncIterator[Json]:
        query = {"limit": PAGE, "labelSelector": labels, "continue": ""}
        while page := await self._request("GET", kind.path(namespace), **query):  # type: ignore[arg-type]
            yield page
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return

    async def count(self, kind: Kind) -> int:
        page: Any = await self._request("GET", kind.path(), limit=1)
        return len(page["items"]) + int(page["metadata"].get("remainingItemCount", 0))

    async def create(self, kind: Kind, body: Json) -> Json | None:
        """None if the object exists already."""
        return await self._request("POST", kind.path(body["metadata"].get("namespace")), body, benign=409)

    async def patch(self, kind: Kind, namespace: str, name: str, change: Json) -> Json | None:
        """A merge patch. None if the object is gone."""
        return await self._request(
            "PATCH", kind.path(namespace, name), change, media="merge-patch+json", benign=404
        )

    async def release_pod(self, namespace: str, name: str, finalizer: str) -> Json | None:
        """Removes one finalizer by name, which no other writer of the pod can conflict with."""
        change = {"metadata": {"$deleteFromPrimitiveList/finalizers": [finalizer]}}
        return await self._request(
            "PATCH", PODS.path(namespace, name), change, media="strategic-merge-patch+json", benign=404
        )

    async def replace(self, kind: Kind, body: Json) -> Json | None:
        """None if the object has changed since `body` was read."""
        metadata = body["metadata"]
        return await self._request(
            "PUT", kind.path(metadata["namespace"], metadata["name"]), body, benign=409
        )

    async def replace_status(self, resource: Resource, status: Json) -> Json | None:
        path = f"{kind_of(type(resource)).path(resource.namespace, resource.name)}/status"
        change = [
            {"op": "test", "path": "/metadata/uid", "value": resource.metadata.uid},
            {"op": "add", "path": "/status", "value": status},
        ]
        return await self._request("PATCH", path, change, media="json-patch+json", benign=404)

    async def delete(self, kind: Kind, namespace: str | None, name: str) -> None:
        await self._request(
            "DELETE", kind.path(namespace, name), {"propagationPolicy": "Background"}, benign=404
        )


@asynccontextmanager
async def connect() -> AsyncIterator[Kube]:
    if "KUBERNETES_SERVICE_HOST" in os.environ:
        config.load_incluster_config()
    else:
        await config.load_kube_config()
    configuration = Configuration.get_default_copy()
    configuration.client_session_kwargs = {"trust_env": False}  # or each request reads ~/.netrc in a thread
    async with ApiClient(configuration) as client:
        yield Kube(client)
