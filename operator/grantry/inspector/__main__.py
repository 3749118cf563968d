"""The main container of the inspector's pod."""

import os
from pathlib import Path

from openai import AsyncOpenAI

from grantry.inspector.audit import inspect
from grantry.inspector.sources import Sources
from grantry.pod import gateway
from grantry.pod.program import run_program
from grantry.pod.runner.clock import pod_age
from grantry.protocol.checks import CASE_PATH, INSPECTION_PATH, Case, time_to_work
from grantry.protocol.mounts import POD_SECONDS_VARIABLE, TOOLS, WORKSPACE


async def main() -> None:
    async with (
        gateway.connect() as door,
        AsyncOpenAI(base_url=f"{door.url}/v1", api_key=door.token) as client,
    ):
        sources = Sources(door, await door.get(CASE_PATH, Case), Path(WORKSPACE))
        seconds = time_to_work(int(os.environ[POD_SECONDS_VARIABLE])) - pod_age(Path(TOOLS))
        await door.post(INSPECTION_PATH, await inspect(client, sources, seconds))


if __name__ == "__main__":
    run_program(main())
