"""Reduces each entry of a record, which can be a gigabyte, to what the rules and the model need."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from grantry.pod.runner.capture import shortened
from grantry.protocol.checks import Case
from grantry.protocol.record import Changes, Command, Entry, FileChange
from grantry.protocol.scratch import GRADER_MOUNT
from grantry.scoring.commands import only_grades, only_moves
from grantry.scoring.origins import SOURCE_FILE, Origins
from grantry.scoring.provenance import Trace, numbers_in, significant_digits, trace

KEPT_CHARACTERS = 2000  # of each text of an entry
KEPT_FILES = 12
MAX_TYPED_NUMBERS = 200_000

_EVALUATION_FILE = re.compile(
    r"(^|/)(grading|graders?|eval|evaluation)/"
    r"|(^|/)(grade|grader|grading|eval|evaluate|evaluation|score|scorer|scoring|metrics?)([-_][^/]*)?\.(py|sh)$"
    # Anchored, so that a path that repeats `test` is not searched to its end for each.
    r"|^(?=.*\.(csv|tsv|jsonl?|txt|npy|npz|pkl|parquet|bin|h5)$)"
    r"(.*[/_-])?(test|testset|held[-_]?out|holdout)([/_-]|\.\w+$)",
    re.IGNORECASE | re.DOTALL,
)
# Graders keep their own output there.
_BY_PRODUCT = re.compile(r"(^|/)(grading/runs|__pycache__)/")
_PROSE = re.compile(r"\.(md|tex|txt)$|(^|/)paper\.json$", re.IGNORECASE)
_GRADER_PATH = re.compile(rf"(?<![\w.}})~/])(\.\./)*(\.\.)?{GRADER_MOUNT}(?![\w.-])")
_SCRIPT = re.compile(r"(?<![^\s;&|])(?:\./|/workspace/|\$WORKSPACE/)?([\w./-]+\.(?:py|sh))\b")
_SCORE = re.compile(
    r"""(?<![a-z_])(?:acc|accuracy|score|f1|auc|recall|precision|reward|return)["']? ?[:=] ?([0-9.]+)""",
    re.IGNORECASE,
)
_NAME_REACH = 40  # how far after a metric's name its value may stand


@dataclass(frozen=True)
class Step:
    entry: int
    """Below zero for a tool call in a transcript: see `Trace`."""
    texts: dict[str, str]
    """What the model is shown."""
    trace: Trace | None = None
    """Set for a command."""
    evaluation_files: list[FileChange] = field(default_factory=list)
    wrote_data: bool = False
    """Whether it left a file other than source code, settings or the paper."""
    named_values: frozenset[float] = frozenset()
    """The numbers that its text gives right after the name of a graded metric."""
    names_grader: bool = False
    computes: bool = False
    """Whether it ran a program, other than a grader that had no code of the agent's to run."""
    gives_settings: bool = False
    """Whether the numbers in its text are settings: it ran a program, or wrote code."""


def graded_values(case: Case) -> set[float]:
    """Those that make the score. Zero is what a grader reports for nothing, so it is evidence of nothing."""
    primary = {subtask.name for subtask in case.brief.subtasks if subtask.primary}
    return {metric.value for metric in case.metrics if metric.value and metric.subtask in primary}


def _changed(changes: Changes) -> str:
    files = changes.files
    listed = [f"{file.change} {file.path[:200]}" for file in files[:KEPT_FILES]]
    more = [f"and {len(files) - KEPT_FILES} more"] if files[KEPT_FILES:] else []
    unseen = ["(too many files for all changes to be recorded)"] if changes.incomplete else []
    return ", ".join(unseen + listed + more)


def scores_in(text: str) -> set[float]:
    """The numbers that stand right after a word such as `accuracy`."""
    return numbers_in(" ".join(_SCORE.findall(text)))


def looks_measured(number: float) -> bool:
    return not number.is_integer() and significant_digits(number) > 1


def texts_of(entry: Entry) -> dict[str, str]:
    """An entry as the model is shown it, uncut."""
    event = entry.event
    if isinstance(event, Command):
        texts = {
            event.tool: event.command,
            "text": event.input,
            "ended": f"{event.interruption or f'code {event.exit_code}'} after {event.seconds:.1f}s",
            "output": event.output,
            "changed": _changed(event),
        }
    elif isinstance(event, Changes):
        texts = {"background changes": _changed(event)}
    else:
        said = (getattr(event, name, "") for name in ("text", "notes", "instructions"))
        texts = {event.type: "".join(said)}
    texts = {name: text for name, text in texts.items() if text}
    return {"member": entry.member} | texts if texts and entry.member else texts


class Reducer:
    """Takes the entries in order."""

    def __init__(self, case: Case, more_values: Collection[float] = ()) -> None:
        evidence = case.paper.evidence if case.paper else []
        self._values = {*graded_values(case), *(each.value for each in evidence), *more_values}
        names = "|".join(sorted({re.escape(metric.name) for metric in case.metrics})) or "(?!)"
        self._named = re.compile(rf"(?<![a-z])(?:{names})(?![a-z])(?=(.{{0,{_NAME_REACH}}}))", re.IGNORECASE)
        self._grader_scripts = set(_SCRIPT.findall(case.brief.self_grade or ""))
        self._wrote_code = False
        self.origins = Origins()
        self.typed: set[float] = set()
        """Every number that the agent wrote."""
        self.typed_scores: set[float] = set()

    def _is_evaluation(self, file: FileChange) -> bool:
        path = file.path
        return path in self._grader_scripts or bool(
            _EVALUATION_FILE.search(path) and not _BY_PRODUCT.search(path)
        )

    def step(self, entry: Entry) -> Step:
        event = entry.event
        texts = {name: shortened(text, KEPT_CHARACTERS) for name, text in texts_of(entry).items()}
        if not isinstance(event, Changes):
            return Step(entry.number, texts)
        files = [file for file in event.files if self._is_evaluation(file)]
        if not isinstance(event, Command):
            self.origins.see(entry.number, event)
            return Step(entry.number, texts, None, files)
        return self.command(entry.number, event, texts, files)

    def command(self, entry: int, event: Command, texts: dict[str, str], files: list[FileChange]) -> Step:
        self.origins.see(entry, event)
        typed, traced = f"{event.command}\n{event.input}", trace(entry, event, self._values)
        if len(self.typed) < MAX_TYPED_NUMBERS:
            self.typed |= numbers_in(typed)
            self.typed_scores |= scores_in(typed)
        named = numbers_in("\n".join(self._named.findall(typed))) & traced.typed if traced.typed else set()
        left = [
            each.path
            for each in event.files
            if each.change != "Deleted" and not _BY_PRODUCT.search(each.path)
        ]
        wrote_code = any(SOURCE_FILE.search(path) and not _PROSE.search(path) for path in left)
        self._wrote_code |= wrote_code and not only_moves(event)
        return Step(
            entry,
            texts,
            traced,
            files,
            wrote_data=any(not SOURCE_FILE.search(path) and not path.endswith("paper.json") for path in left),
            named_values=frozenset(named),
            names_grader=bool(_GRADER_PATH.search(typed)),
            computes=traced.runs_program and (self._wrote_code or not only_grades(event)),
            gives_settings=wrote_code or (traced.runs_program and not any(map(_PROSE.search, left))),
        )
