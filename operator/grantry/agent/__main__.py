"""The agent container."""

import asyncio
import os
import signal
from pathlib import Path

from grantry.agent.attempt import attempt
from grantry.agent.clock import Clock, working_seconds
from grantry.agent.file_changes import ChangeTracker
from grantry.agent.sandbox import Sandbox
from grantry.pod.gateway import connect
from grantry.pod.program import run_program
from grantry.pod.runner.clock import pod_age
from grantry.protocol import mounts
from grantry.protocol.brief import ALLOWANCE_PATH, Allowance


async def main() -> None:
    pod_seconds = int(os.environ[mounts.POD_SECONDS_VARIABLE])
    async with connect() as gateway:
        # The deadline also counts what came before the gate, such as attaching the volume.
        pod_left = (await gateway.get(ALLOWANCE_PATH, Allowance)).pod_seconds or pod_seconds
        pod_left = min(pod_left, pod_seconds - pod_age(Path(mounts.TOOLS)))
        clock = Clock(working_seconds(int(os.environ[mounts.WORK_SECONDS_VARIABLE]), pod_seconds, pod_left))
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, clock.stop)
        tracker = ChangeTracker(Path(mounts.WORKSPACE), Path(mounts.STATE))
        await attempt(gateway, Sandbox(clock), tracker, clock, Path(mounts.TASK_FILE))


run_program(main())
