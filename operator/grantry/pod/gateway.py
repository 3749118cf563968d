"""A pod's client of the gateway."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from pydantic import BaseModel

from grantry.pod.program import PodError
from grantry.protocol.doors import GATEWAY_URL
from grantry.protocol.mounts import TOKEN_VARIABLE
from grantry.protocol.record import RECORD_PATH, Entry, RecordPage

PATIENCE_SECONDS = 300  # outlasts a restart of the gateway or of PostgreSQL

_MODEL_TIMEOUT = aiohttp.ClientTimeout(sock_connect=5, sock_read=3600)


class RefusedError(PodError):
    def __init__(self, path: str, status: int, body: bytes) -> None:
        super().__init__(f"The gateway answered {path} with {status}: {body[:500].decode(errors='replace')}")
        self.status = status


class Gateway:
    """Every request is repeated while the gateway is out of reach, so every route must be idempotent."""

    def __init__(self, session: aiohttp.ClientSession, url: str, token: str, patience: float) -> None:
        self._session, self._patience = session, patience
        self.url, self.token = url, token
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    async def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        give_up, pause = time.monotonic() + self._patience, 0.1
        while True:
            try:
                async with self._session.request(
                    method, self.url + path, data=body, headers=self._headers
                ) as reply:
                    content = await reply.read()
                if reply.ok:
                    return content
                problem: PodError = RefusedError(path, reply.status, content)
                if reply.status < 500 and reply.status != 429:
                    raise problem
            except (aiohttp.ClientError, TimeoutError) as error:
                problem = PodError(f"The gateway did not answer {path}: {error!r}")
            if time.monotonic() + pause > give_up:
                raise problem
            await asyncio.sleep(pause)
            pause = min(2 * pause, 5)

    async def post_once(self, path: str, body: bytes) -> tuple[int, bytes]:
        """For a request that costs money, or that may be lost. The status is 0 if there was no answer."""
        try:
            async with self._session.post(
                self.url + path, data=body, headers=self._headers, timeout=_MODEL_TIMEOUT
            ) as reply:
                return reply.status, await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            return 0, repr(error).encode()

    async def get[Shape: BaseModel](self, path: str, shape: type[Shape]) -> Shape:
        return shape.model_validate_json(await self.request("GET", path))

    async def post(self, path: str, message: BaseModel) -> None:
        await self.request("POST", path, message.model_dump_json(exclude_none=True).encode())

    async def record(self, after: int = 0) -> AsyncIterator[Entry]:
        """The run's record in order, a page in memory at a time."""
        while entries := (await self.get(f"{RECORD_PATH}?after={after}", RecordPage)).entries:
            for entry in entries:
                yield entry
            after = entries[-1].number


@asynccontextmanager
async def connect(
    url: str = GATEWAY_URL, token: str | None = None, patience: float = PATIENCE_SECONDS
) -> AsyncIterator[Gateway]:
    timeout = aiohttp.ClientTimeout(sock_connect=5, sock_read=60)
    connector = aiohttp.TCPConnector(limit=0)  # a group's model calls must not hold up the record
    async with aiohttp.ClientSession(timeout=timeout, connector=connector) as session:
        yield Gateway(session, url, token or os.environ[TOKEN_VARIABLE], patience)
