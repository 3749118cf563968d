"""The scratch volume on which a workspace is graded, through its three stages: lay out, seal, conclude."""

import re
import shlex
from pathlib import Path

from grantry.api.fields import Model, seconds
from grantry.api.task import Grader
from grantry.grader.links import sweep
from grantry.grader.results import StepReport, UnusableError, encodable, read_json, read_report
from grantry.pod.folders import FolderError, copy_folder, prune, remove, unpack
from grantry.pod.program import TaskFaultError
from grantry.protocol import scratch
from grantry.protocol.mounts import VOLUME_HOME, VOLUME_WORKSPACE
from grantry.protocol.outcomes import Grading

LOG_CHARACTERS = 40_000  # of each step; the runner keeps less, but the agent's code runs beside its report
_FOLDERS = (
    scratch.WORKSPACE_COPY,
    scratch.HOME_COPY,
    scratch.GRADER_FILES,
    scratch.GRADER_HOME,
    scratch.RESULTS,
    scratch.PREPARE_REPORTS,
    scratch.GRADE_REPORTS,
)


class Notes(Model):
    """What our containers pass on to each other, outside any folder that the task's containers mount."""

    problem: str = ""
    log: str = ""
    seconds: float = 0


def _failure(name: str, report: StepReport | None) -> str:
    if report is None:
        return f"{name} left no report of how it ended."
    if report.timed_out:
        return f"{name} ran out of time after {report.seconds:.0f}s."
    if report.exit_code != 0:
        return f"{name} exited with code {report.exit_code}: {report.output.strip()[-500:] or 'no output'}"
    return ""


def _listed(title: str, paths: list[str]) -> str:
    return f"{title} ({len(paths)}): {ascii(paths[:20])[:4000]}\n" if paths else ""


class ScratchVolume:
    def __init__(self, root: Path, grader: Grader) -> None:
        self.root, self.grader = root, grader
        self.workspace, self.files = root / scratch.WORKSPACE_COPY, root / scratch.GRADER_FILES
        self._notes_file = root / "notes.json"

    def lay_out(self, volume: Path, archive: bytes | None, limit: int) -> None:
        """Before any of the task's containers: the grader's archive, and copies of what the agent left."""
        for folder in _FOLDERS:
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        try:
            if archive:
                unpack(archive, self.files, limit=limit)
        except FolderError as error:
            raise TaskFaultError(f"The grader's files are unusable: {error}.") from None
        notes = Notes()
        try:
            left_out = copy_folder(volume / VOLUME_WORKSPACE, self.workspace, limit=limit)
            notes.log = _listed("Not copied, as special or unreadable", left_out)
            if self.grader.prepare:
                copy_folder(volume / VOLUME_HOME, self.root / scratch.HOME_COPY, limit=limit)
        except FolderError as error:
            notes.problem = f"The agent's files were not graded: {error}."
        self._save(notes)

    def seal(self) -> None:
        """After the last of the agent's processes, and before the grader's command."""
        notes = self._notes()
        if self.grader.prepare and not notes.problem:
            self._take_step("`prepare`", scratch.PREPARE_REPORTS, notes)
        try:
            notes.log += _listed("Removed, as special or linking outside", sweep(self.workspace))
        except (FolderError, OSError) as error:
            notes.problem = notes.problem or f"The agent's files were not graded: {str(error)[:200]}."
        prune(self.files, self.grader.files.exclude if self.grader.files else [])
        if notes.problem:  # the command's container starts regardless; with no files it ends at once
            remove(self.files)
            self.files.mkdir()
        self._save(notes)

    def conclude(self) -> Grading:
        notes = self._notes()
        if not notes.problem:
            self._check_started(self._take_step("The grader", scratch.GRADE_REPORTS, notes))
        if not notes.problem and notes.seconds > seconds(self.grader.limits.duration):
            notes.problem = f"`prepare` and the grader together took more than {self.grader.limits.duration}."
        output = None
        try:
            if not notes.problem:
                output = read_json(self.root / scratch.RESULTS / scratch.RESULT_FILE)
        except UnusableError as error:
            notes.problem = f"The grader exited with code 0, but $RESULT {error}."
        return Grading(output=output, problem=notes.problem, log=notes.log)

    def _take_step(self, name: str, folder: str, notes: Notes) -> StepReport | None:
        report = read_report(self.root / folder / scratch.REPORT_FILE)
        notes.problem = _failure(name, report)[:1000]
        if report:
            notes.seconds += report.seconds
            notes.log += f"{name} wrote:\n{report.output[-LOG_CHARACTERS:]}\n" if report.output else ""
            if report.timed_out and notes.seconds < seconds(self.grader.limits.duration) / 2:
                raise TaskFaultError(
                    f"Pulling images and copying files left the grader only {notes.seconds:.0f}s of its "
                    f"{self.grader.limits.duration}, which was not enough. Raise grader.limits.duration."
                )
        return report

    def _check_started(self, report: StepReport | None) -> None:
        """A grader that never ran has measured nothing, not a zero."""
        if report is None or report.exit_code == 0 or report.timed_out:
            return
        command = self.grader.command
        script = command[1] if len(command) > 1 and re.fullmatch(r"\w[\w./-]*\.(py|sh)", command[1]) else None
        if not report.started or (script and not (self.files / script).exists()):
            line, reason = shlex.join(command)[:200], report.output.strip()[-500:]
            raise TaskFaultError(f"The grader's command `{line}` cannot be started: {reason}")

    def _notes(self) -> Notes:
        return Notes.model_validate_json(self._notes_file.read_bytes())

    def _save(self, notes: Notes) -> None:
        notes.problem = encodable(notes.problem)
        self._notes_file.write_bytes(notes.model_dump_json().encode())
