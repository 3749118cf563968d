"""The agent container's client of the sandbox's command server."""

import asyncio
import math
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Literal

from grantry.agent.clock import Clock
from grantry.api.fields import Model
from grantry.pod.program import PodError
from grantry.pod.runner import wire
from grantry.protocol.record import GpuUse

RESTART_PATIENCE = 360  # the kubelet waits up to five minutes before it restarts a container
KILL_PATIENCE = 1
PROBE_PATIENCE = 5
_RETRY_SECONDS = 0.05


class Request(Model):
    kind: Literal["shell", "exec", "edit", "probe", "halt"]
    argv: list[str] = []
    stdin: str = ""
    env: dict[str, str] = {}
    job: int | None = None
    """The number of the background job that this is."""


class Exit(Model):
    exit_code: int | None = None
    """Unset if the sandbox went down, or did not confirm a kill."""
    stopped: bool = False
    """Whether we had it killed."""
    gpus: list[GpuUse] = []
    cpu_seconds: dict[int, float] = {}
    """By job. This and the next answer a probe."""
    gpu_utilization: list[float] = []


class Sandbox:
    def __init__(self, clock: Clock, port: int = wire.PORT) -> None:
        self._clock, self._port = clock, port

    async def _connect(self, clock: Clock) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        async with clock.limit():
            for _ in range(int(RESTART_PATIENCE / _RETRY_SECONDS)):
                with suppress(OSError):  # it is down, or commands have used up the pod's ports
                    return await asyncio.open_connection("127.0.0.1", self._port)
                await asyncio.sleep(_RETRY_SECONDS)
        raise PodError(f"The sandbox did not start within {RESTART_PATIENCE}s.")

    async def run(
        self,
        request: Request,
        on_output: Callable[[bytes], None] = lambda _: None,
        seconds: float = math.inf,
        clock: Clock | None = None,
        on_sent: Callable[[], None] = lambda: None,
    ) -> Exit:
        """Waits for a sandbox that is restarting; raises TimeoutError if the agent's time ends first."""
        clock = clock or self._clock
        reader, writer = await self._connect(clock)
        with closing(writer):
            writer.write(wire.frame(wire.REQUEST, request.model_dump_json().encode()))
            on_sent()
            answer = asyncio.create_task(_receive(reader, on_output))
            with suppress(TimeoutError):
                async with clock.limit(seconds):
                    return await asyncio.shield(answer)
            with suppress(OSError):
                writer.write_eof()
            with suppress(TimeoutError):
                return await asyncio.wait_for(answer, KILL_PATIENCE)
            return Exit(stopped=True)

    async def probe(self, clock: Clock | None = None) -> Exit:
        return await self.run(Request(kind="probe"), seconds=PROBE_PATIENCE, clock=clock)

    async def halt(self) -> None:
        """Kills every process of the sandbox. One that is down has none."""
        with suppress(OSError):
            async with asyncio.timeout(KILL_PATIENCE):
                reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
                with closing(writer):
                    writer.write(wire.frame(wire.REQUEST, Request(kind="halt").model_dump_json().encode()))
                    await reader.read()


async def _receive(reader: asyncio.StreamReader, on_output: Callable[[bytes], None]) -> Exit:
    try:
        while True:
            kind, length = wire.HEADER.unpack(await reader.readexactly(wire.HEADER.size))
            payload = await reader.readexactly(length)
            if kind == wire.EXIT:
                return Exit.model_validate_json(payload)
            on_output(payload)
    except (asyncio.IncompleteReadError, ConnectionError):
        return Exit()
