"""A pod's client of the gateway."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import BaseModel
from yarl import URL

from grantry.http.connection import BrokenOffError
from grantry.http.upstream import NotSentError, Upstream
from grantry.pod.program import PodError
from grantry.protocol.doors import GATEWAY_URL, LONGEST_CALL
from grantry.protocol.mounts import TOKEN_VARIABLE
from grantry.protocol.record import RECORD_PATH, Entry, RecordPage

PATIENCE_SECONDS = 300  # outlasts a restart of the gateway or of PostgreSQL
_REQUEST_SECONDS = 120  # for any but a model call


class RefusedError(PodError):
    def __init__(self, path: str, status: int, body: bytes) -> None:
        super().__init__(f"The gateway answered {path} with {status}: {body[:500].decode(errors='replace')}")
        self.status = status


class Gateway:
    """Every request is repeated while the gateway is out of reach, so every route must be idempotent."""

    def __init__(self, upstream: Upstream, url: str, token: str, patience: float) -> None:
        self._upstream, self._patience = upstream, patience
        self.url, self.token = url, token
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    async def _exchange(self, method: str, path: str, body: bytes, seconds: float) -> tuple[int, bytes]:
        """The status is 0 if there was no answer, and the body then says why."""
        target = URL(path).raw_path_qs.removeprefix("/")  # quoted: a model may have named what it asks for
        pieces = [body] if body else []  # asyncio can spin on an empty one
        try:
            async with asyncio.timeout(seconds):
                with await self._upstream.send(method, target, self._headers, pieces) as reply:
                    await reply.started()
                    return reply.status, await reply.read_all()
        except (NotSentError, BrokenOffError, TimeoutError) as error:
            return 0, repr(error).encode()

    async def request(self, method: str, path: str, body: bytes = b"") -> bytes:
        give_up, pause = time.monotonic() + self._patience, 0.1
        while True:
            status, content = await self._exchange(method, path, body, _REQUEST_SECONDS)
            if 200 <= status < 300:
                return content
            if not status:
                problem = PodError(f"The gateway did not answer {path}: {content.decode()}")
            else:
                problem = RefusedError(path, status, content)
                if status < 500 and status != 429:
                    raise problem
            if time.monotonic() + pause > give_up:
                raise problem
            await asyncio.sleep(pause)
            pause = min(2 * pause, 5)

    async def post_once(self, path: str, body: bytes) -> tuple[int, bytes]:
        """For a request that costs money, or that may be lost. The status is 0 if there was no answer."""
        return await self._exchange("POST", path, body, LONGEST_CALL.total_seconds())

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
    upstream = Upstream(URL(url))
    keeping = asyncio.create_task(upstream.keep())
    try:
        yield Gateway(upstream, url, token or os.environ[TOKEN_VARIABLE], patience)
    finally:
        keeping.cancel()
        await asyncio.wait([keeping])
