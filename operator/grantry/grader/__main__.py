"""Our containers in the grader's pod. The argument says which this is."""

import sys
from pathlib import Path

from grantry.grader.kept_files import keep
from grantry.grader.papers import check_paper
from grantry.grader.scratch_volume import ScratchVolume
from grantry.pod import gateway
from grantry.pod.gate import pass_gate, wait_until_confined
from grantry.pod.program import PodError, run_program
from grantry.protocol.checks import ASSIGNMENT_PATH, GRADER_FILES_PATH, GRADING_PATH, Assignment
from grantry.protocol.mounts import VOLUME, VOLUME_WORKSPACE
from grantry.protocol.scratch import SCRATCH, has_steps

_WORKSPACE = Path(VOLUME) / VOLUME_WORKSPACE


def _scratch(assignment: Assignment) -> ScratchVolume:
    if assignment.grader is None:
        raise PodError("The run has no task, so there is nothing to lay out.")
    return ScratchVolume(Path(SCRATCH), assignment.grader)


async def gate() -> None:
    await pass_gate()
    async with gateway.connect() as client:
        assignment = await client.get(ASSIGNMENT_PATH, Assignment)
        scratch = _scratch(assignment)
        await keep(client, _WORKSPACE)
        files = scratch.grader.files
        archive = await client.request("GET", GRADER_FILES_PATH) if files and not files.path else None
    scratch.lay_out(Path(VOLUME), archive, assignment.disk)
    if not has_steps(scratch.grader):
        scratch.seal()


async def seal() -> None:
    """Only where steps come between the gate and the task's grader."""
    async with gateway.connect() as client:
        _scratch(await client.get(ASSIGNMENT_PATH, Assignment)).seal()


async def conclude() -> None:
    async with gateway.connect() as client:
        await client.post(GRADING_PATH, _scratch(await client.get(ASSIGNMENT_PATH, Assignment)).conclude())


async def open_ended() -> None:
    """The pod's only container, where there is no task."""
    wait_until_confined()
    async with gateway.connect() as client:
        assignment = await client.get(ASSIGNMENT_PATH, Assignment)
        await keep(client, _WORKSPACE)
        await client.post(GRADING_PATH, await check_paper(assignment.paper, client.record()))


if __name__ == "__main__":
    run_program({"gate": gate, "seal": seal, "conclude": conclude, "open-ended": open_ended}[sys.argv[1]]())
