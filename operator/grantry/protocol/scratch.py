"""The grader's pod: each of the task's containers mounts only some folders of one scratch volume."""

from grantry.api.task import Grader
from grantry.protocol.mounts import COPIED

SCRATCH = "/scratch"  # the whole volume: only our containers mount it

# Its folders.
WORKSPACE_COPY = "workspace"
HOME_COPY = "home"
GRADER = "grader"
GRADER_FILES = f"{GRADER}/{COPIED}"
GRADER_HOME = "grader-home"
RESULTS = "results"
PREPARE_REPORTS = "prepare-report"
GRADE_REPORTS = "grade-report"

# Where the task's containers see them. An image may have /workspace on its PATH or PYTHONPATH,
# so the grader's command finds the agent's files under a name that no image knows.
SUBMISSION_MOUNT = "/submission"
GRADER_MOUNT = "/grader"
RESULTS_MOUNT = "/results"
REPORTS_MOUNT = "/grantry-report"

RESULT_FILE = "result.json"
REPORT_FILE = "step.json"
NOT_WRITTEN = "was not written"  # in the problem of a grading whose grader ended well with no result


def has_steps(grader: Grader) -> bool:
    """Whether containers come between the gate and the command. If none do, the gate also seals the copy."""
    return bool(grader.prepare or (grader.files and grader.files.path))
