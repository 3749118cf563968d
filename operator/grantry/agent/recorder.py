"""Runs commands in the sandbox and keeps the record, from a container that no command can reach."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable

from grantry.agent.clock import Clock
from grantry.agent.file_changes import ChangeTracker
from grantry.agent.sandbox import Request, Sandbox
from grantry.pod.gateway import Gateway, RefusedError
from grantry.pod.runner.capture import Capture
from grantry.protocol.record import MAX_OUTPUT_BYTES, RECORD_PATH, Changes, Command, Entry, Event, Stopped

HASHING_SECONDS = 5
LAST_HASHING_SECONDS = 0.3  # once time is up

_log = logging.getLogger(__name__)


class RecordFullError(Exception):
    pass


class Recorder:
    def __init__(self, gateway: Gateway, sandbox: Sandbox, tracker: ChangeTracker, clock: Clock) -> None:
        self._gateway, self._tracker, self._clock = gateway, tracker, clock
        self._last, self._appending = 0, asyncio.Lock()
        self._looked_at = -math.inf
        self._full: RecordFullError | None = None
        self.sandbox = sandbox
        self.listeners: list[Callable[[Entry], None]] = []
        """Each is given every entry in order: those of the history, then each that is appended."""

    def _announce(self, entry: Entry) -> None:
        self._last = entry.number
        for listener in self.listeners:
            listener(entry)

    async def history(self) -> AsyncIterator[Entry]:
        """What earlier attempts recorded. Read it all before the first append."""
        async for entry in self._gateway.record():
            self._announce(entry)
            yield entry

    async def append(self, event: Event, *, look: bool = True) -> Entry:
        """`look=False` is for a tool that changes no file."""
        # Cut off between the request and its answer, we could not know the next entry's number.
        return await asyncio.shield(self._append(event, time.monotonic() if look else -math.inf))

    async def _append(self, event: Event, ended_at: float) -> Entry:
        async with self._appending:
            if self._full:  # a smaller entry might fit, and would hide that one is missing
                raise self._full
            # When many commands end together, one look at the workspace serves all that queued before it.
            if isinstance(event, Changes) and ended_at > self._looked_at:
                self._looked_at = time.monotonic()
                seconds = min(HASHING_SECONDS, max(LAST_HASHING_SECONDS, self._clock.left()))
                changes = await asyncio.to_thread(self._tracker.changes, seconds)
                event.files, event.incomplete = changes.files, changes.incomplete
            entry = Entry(number=self._last + 1, event=event)
            try:
                await self._gateway.post(RECORD_PATH, entry)
            except RefusedError as error:
                if error.status != 413:
                    raise
                self._full = RecordFullError(str(error))
                raise self._full from None
            self._tracker.save()
            self._announce(entry)
            return entry

    async def execute(
        self,
        command: Command,
        request: Request,
        clock: Clock,
        echo: Callable[[bytes], None] = lambda _: None,
        seconds: float = math.inf,
    ) -> None:
        """Fills in `command` with what happened."""
        capture, began = Capture(MAX_OUTPUT_BYTES), time.monotonic()

        def on_output(chunk: bytes) -> None:
            capture.add(chunk)
            echo(chunk)

        def on_sent() -> None:
            """No sooner, or the log would show a command that never ran, and that the record lacks."""
            _log.info("%s: %s %a", command.member or "lead", command.tool, command.command[:200])

        ending = await self.sandbox.run(request, on_output, seconds, clock, on_sent)
        command.output, command.seconds = capture.text(), round(time.monotonic() - began, 3)
        command.exit_code, command.gpus = ending.exit_code, ending.gpus
        if ending.stopped or (ending.exit_code is None and clock.pod_is_stopping):
            command.interruption = clock.interruption()
        elif ending.exit_code is None:
            command.interruption = "SandboxRestart"

    async def run(
        self, command: Command, request: Request, echo: Callable[[bytes], None] = lambda _: None
    ) -> Entry:
        await self.execute(command, request, self._clock, echo)
        return await self.append(command)

    async def close(self) -> None:
        """After this nothing can change the workspace, so the record accounts for what is graded."""
        await self.sandbox.halt()
        await self.append(Stopped())
