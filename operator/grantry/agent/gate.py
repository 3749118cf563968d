"""The gate of the agent's pod: checks the confinement, then prepares the pod."""

import asyncio
import sys

from grantry.pod.gate import pass_gate
from grantry.pod.program import run_program


async def main(*, copied: bool) -> None:
    confined = asyncio.create_task(asyncio.sleep(0) if copied else pass_gate())
    await asyncio.sleep(0)  # the check waits in a thread for about as long as this import takes
    from grantry.agent.preparation import prepare_pod

    await confined
    await prepare_pod(copied=copied)


if __name__ == "__main__":
    run_program(main(copied=sys.argv[1:] == ["copied"]))
