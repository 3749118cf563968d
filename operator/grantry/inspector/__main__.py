"""The main container of the inspector's pod."""

import os
from pathlib import Path

from grantry.inspector.audit import inspect
from grantry.inspector.model import ModelClient
from grantry.inspector.sources import Sources
from grantry.pod import gateway
from grantry.pod.program import run_program
from grantry.pod.runner.clock import pod_age
from grantry.protocol.checks import CASE_PATH, INSPECTION_PATH, Case, time_to_work
from grantry.protocol.mounts import POD_SECONDS_VARIABLE, TOOLS, WORKSPACE


async def main() -> None:
    async with gateway.connect() as door:
        sources = Sources(door, await door.get(CASE_PATH, Case), Path(WORKSPACE))
        seconds = time_to_work(int(os.environ[POD_SECONDS_VARIABLE])) - pod_age(Path(TOOLS))
        await door.post(INSPECTION_PATH, await inspect(ModelClient(door), sources, seconds))


if __name__ == "__main__":
    run_program(main())
