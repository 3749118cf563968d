"""Keeps one controller active. (The client's own election lets one hung request outlast the lease.)"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

from grantry.kube.client import LEASES, Kube
from grantry.kube.wire import ApiError
from grantry.protocol.json import Json

log = logging.getLogger(__name__)

DURATION = 30
_GIVE_UP_AFTER = 20  # a holder that cannot renew stops well before another may take over
_INTERVAL = 3


class LeaseLostError(Exception):
    pass


class Lease:
    def __init__(self, kube: Kube, namespace: str, name: str, holder: str) -> None:
        self._kube, self._namespace, self._name, self._holder = kube, namespace, name, holder
        self._seen = ("", 0.0)  # a resourceVersion, and when we first saw it: others' clocks are not trusted

    def _is_free(self, lease: Json) -> bool:
        if (version := lease["metadata"]["resourceVersion"]) != self._seen[0]:
            self._seen = version, time.monotonic()
        expired = time.monotonic() - self._seen[1] > DURATION
        return expired or lease["spec"].get("holderIdentity") in (None, "", self._holder)

    async def _write(self, holder: str) -> bool:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": holder, "leaseDurationSeconds": DURATION, "renewTime": now}
        if not (lease := await self._kube.get(LEASES, self._namespace, self._name)):
            metadata = {"name": self._name, "namespace": self._namespace}
            return bool(await self._kube.create(LEASES, {"metadata": metadata, "spec": spec}))
        return self._is_free(lease) and bool(await self._kube.replace(LEASES, lease | {"spec": spec}))

    async def _take(self) -> float:
        """Tries until it has the lease, and returns when the successful try began."""
        while True:
            began = asyncio.get_running_loop().time()
            try:
                if await self._write(self._holder):
                    return began
            except ApiError as error:
                log.warning("The lease cannot be written: %s", error)
            await asyncio.sleep(_INTERVAL / 2)

    async def _keep(self, renewed: float) -> None:
        try:
            while True:
                async with asyncio.timeout_at(renewed + _GIVE_UP_AFTER):
                    await asyncio.sleep(_INTERVAL)
                    renewed = await self._take()
        except TimeoutError:
            raise LeaseLostError("the lease could not be renewed") from None

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        """Waits for the lease, and cancels the block if it is lost."""
        taken = await self._take()
        log.info("This controller is now the active one.")
        try:
            async with asyncio.TaskGroup() as tasks:
                keeper = tasks.create_task(self._keep(taken))
                yield
                keeper.cancel()
        finally:
            with suppress(ApiError, TimeoutError):
                async with asyncio.timeout(_INTERVAL):
                    await self._write("")
