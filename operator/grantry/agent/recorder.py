"""Runs commands in the sandbox and keeps the record, from a container that no command can reach."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable

from grantry.agent.clock import Clock
from grantry.agent.sandbox import Request, Sandbox
from grantry.agent.watcher import Watcher
from grantry.pod.gateway import Gateway, RefusedError
from grantry.pod.runner.capture import Capture
from grantry.protocol.record import MAX_OUTPUT_BYTES, RECORD_PATH, Changes, Command, Entry, Event, Stopped

HASHING_SECONDS = 5
LAST_HASHING_SECONDS = 0.3  # once time is up

_log = logging.getLogger(__name__)


class RecordFullError(Exception):
    pass


class Recorder:
    def __init__(self, gateway: Gateway, sandbox: Sandbox, watcher: Watcher, clock: Clock) -> None:
        self._gateway, self._sandbox, self._watcher, self._clock = gateway, sandbox, watcher, clock
        self._last = 0

    async def history(self) -> AsyncIterator[Entry]:
        """What earlier attempts recorded. Read it all before the first append."""
        async for entry in self._gateway.record():
            self._last = entry.number
            yield entry

    async def append(self, event: Event) -> Entry:
        if isinstance(event, Changes):
            seconds = min(HASHING_SECONDS, max(LAST_HASHING_SECONDS, self._clock.left()))
            changes = await asyncio.to_thread(self._watcher.changes, seconds)
            event.files, event.incomplete = changes.files, changes.incomplete
        entry = Entry(number=self._last + 1, event=event)
        try:
            await self._gateway.post(RECORD_PATH, entry)
        except RefusedError as error:
            raise (RecordFullError(str(error)) if error.status == 413 else error) from None
        self._last = entry.number
        self._watcher.save()
        return entry

    async def run(
        self,
        command: Command,
        request: Request,
        seconds: float = math.inf,
        echo: Callable[[bytes], None] = lambda _: None,
    ) -> Entry:
        """Fills in `command` with what happened, and appends it."""
        capture, began = Capture(MAX_OUTPUT_BYTES), time.monotonic()

        def on_output(chunk: bytes) -> None:
            capture.add(chunk)
            echo(chunk)

        _log.info("Entry %d: %s %a", self._last + 1, command.tool, command.command[:200])
        ending = await self._sandbox.run(request, on_output, seconds)
        command.output, command.seconds = capture.text(), round(time.monotonic() - began, 3)
        command.exit_code, command.gpus = ending.exit_code, ending.gpus
        if ending.stopped:
            command.interruption = "PodStopped" if self._clock.pod_is_stopping else "Timeout"
        elif ending.exit_code is None:
            command.interruption = "PodStopped" if self._clock.pod_is_stopping else "SandboxRestart"
        return await self.append(command)

    async def close(self) -> None:
        """After this nothing can change the workspace, so the record accounts for what is graded."""
        await self._sandbox.halt()
        await self.append(Stopped())
