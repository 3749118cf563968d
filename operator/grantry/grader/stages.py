"""Our init containers in the grader's pod: the gate and, where steps come between, `seal`."""

import sys
from pathlib import Path

from grantry.grader.kept_files import keep
from grantry.grader.scratch_volume import ScratchVolume
from grantry.pod import gateway
from grantry.pod.gate import pass_gate
from grantry.pod.program import PodError, run_program
from grantry.protocol.checks import ASSIGNMENT_PATH, GRADER_FILES_PATH, Assignment
from grantry.protocol.mounts import VOLUME, VOLUME_WORKSPACE
from grantry.protocol.scratch import SCRATCH, has_steps


def _scratch(assignment: Assignment) -> ScratchVolume:
    if assignment.grader is None:
        raise PodError("The run has no task, so there is nothing to lay out.")
    return ScratchVolume(Path(SCRATCH), assignment.grader)


async def gate() -> None:
    await pass_gate()
    async with gateway.connect() as client:
        assignment = await client.get(ASSIGNMENT_PATH, Assignment)
        scratch = _scratch(assignment)
        await keep(client, Path(VOLUME) / VOLUME_WORKSPACE)
        files = scratch.grader.files
        archive = await client.request("GET", GRADER_FILES_PATH) if files and not files.path else None
    scratch.lay_out(Path(VOLUME), archive, assignment.disk)
    if not has_steps(scratch.grader):
        scratch.seal()


async def seal() -> None:
    async with gateway.connect() as client:
        _scratch(await client.get(ASSIGNMENT_PATH, Assignment)).seal()


if __name__ == "__main__":
    run_program(seal() if sys.argv[1:] == ["seal"] else gate())
