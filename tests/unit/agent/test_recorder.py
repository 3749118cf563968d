import asyncio
import logging
from contextlib import suppress

import pytest

from grantry.agent.clock import Clock
from grantry.agent.recorder import Recorder
from grantry.agent.sandbox import Request, Sandbox
from grantry.protocol.record import Command


@pytest.mark.parametrize(("seconds", "logged"), [(60, ["lead: shell 'ls'"]), (0, [])])
async def test_the_log_shows_a_command_only_if_it_reached_the_sandbox(caplog, seconds, logged):
    caplog.set_level(logging.INFO, "grantry")
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0) as server:
        clock = Clock(seconds)
        recorder = Recorder(None, Sandbox(clock, server.sockets[0].getsockname()[1]), None, clock)
        with suppress(TimeoutError):
            await recorder.execute(Command(tool="shell", command="ls"), Request(kind="shell"), clock)
    assert caplog.messages == logged
