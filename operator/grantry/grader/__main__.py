"""The main container of the grader's pod: posts what came of the grading."""

from pathlib import Path

from grantry.grader.kept_files import keep
from grantry.grader.papers import check_paper
from grantry.grader.scratch_volume import ScratchVolume
from grantry.pod import gateway
from grantry.pod.program import run_program
from grantry.protocol.checks import ASSIGNMENT_PATH, GRADING_PATH, Assignment
from grantry.protocol.mounts import VOLUME, VOLUME_WORKSPACE
from grantry.protocol.scratch import SCRATCH


async def main() -> None:
    async with gateway.connect() as client:
        assignment = await client.get(ASSIGNMENT_PATH, Assignment)
        if assignment.grader:
            grading = ScratchVolume(Path(SCRATCH), assignment.grader).conclude()
        else:
            await keep(client, Path(VOLUME) / VOLUME_WORKSPACE)
            grading = await check_paper(assignment.paper, client.record())
        await client.post(GRADING_PATH, grading)


if __name__ == "__main__":
    run_program(main())
