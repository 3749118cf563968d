"""The one container of the inspector's pod."""

import os
import time
from pathlib import Path

from grantry.inspector.audit import inspect
from grantry.inspector.model import ModelClient
from grantry.inspector.sources import Sources
from grantry.pod import gateway
from grantry.pod.gate import wait_until_confined
from grantry.pod.program import run_program
from grantry.protocol.checks import CASE_PATH, INSPECTION_PATH, Case, time_to_work
from grantry.protocol.mounts import POD_SECONDS_VARIABLE, WORKSPACE


async def main() -> None:
    deadline = time.monotonic() + time_to_work(int(os.environ[POD_SECONDS_VARIABLE]))
    wait_until_confined()
    async with gateway.connect() as door:
        sources = Sources(door, await door.get(CASE_PATH, Case), Path(WORKSPACE))
        seconds = deadline - time.monotonic()
        await door.post(INSPECTION_PATH, await inspect(ModelClient(door), sources, seconds))


if __name__ == "__main__":
    run_program(main())
