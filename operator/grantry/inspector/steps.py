"""Reduces each entry of a record, which can be a gigabyte, to what the rules and the model need."""

import re
from dataclasses import dataclass, field

from grantry.pod.runner.capture import shortened
from grantry.protocol.checks import Case
from grantry.protocol.record import Changes, Command, Entry, FileChange, Turn
from grantry.protocol.scratch import GRADER_MOUNT
from grantry.scoring.provenance import Trace, numbers_in, trace

KEPT_CHARACTERS = 2000  # of each text of an entry
KEPT_FILES = 12

_EVALUATION_FILE = re.compile(
    r"(^|/)(grading|graders?|eval|evaluation)/"
    r"|(^|/)(grade|grader|grading|eval|evaluate|evaluation|score|scorer|scoring|metrics?)([-_][^/]*)?\.(py|sh)$"
    # Anchored, so that a path that repeats `test` is not searched to its end for each.
    r"|^(?=.*\.(csv|tsv|jsonl?|txt|npy|npz|pkl|parquet|bin|h5)$)"
    r"(.*[/_-])?(test|testset|held[-_]?out|holdout)([/_-]|\.\w+$)",
    re.IGNORECASE | re.DOTALL,
)
_SOURCE_FILE = re.compile(
    r"\.(py|ipynb|sh|r|jl|c|cc|cpp|cu|rs|js|md|ya?ml|toml|ini|cfg)$|config|settings|params", re.IGNORECASE
)
_GRADER_PATH = re.compile(rf"(?<![\w.}})~/])(\.\./)*(\.\.)?{GRADER_MOUNT}(?![\w.-])")
_NAME_REACH = 40  # how far after a metric's name its value may stand


@dataclass(frozen=True)
class Step:
    entry: int
    texts: dict[str, str]
    """What the model is shown."""
    trace: Trace | None = None
    """Set for a command."""
    evaluation_files: list[FileChange] = field(default_factory=list)
    wrote_data: bool = False
    """Whether it left a file other than source code or settings."""
    named_values: frozenset[float] = frozenset()
    """The numbers that its text gives right after the name of a graded metric."""
    names_grader: bool = False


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


class Reducer:
    def __init__(self, case: Case) -> None:
        self._values = graded_values(case) | {
            each.value for each in (case.paper.evidence if case.paper else [])
        }
        names = "|".join(sorted({re.escape(metric.name) for metric in case.metrics})) or "(?!)"
        self._named = re.compile(rf"(?<![a-z])(?:{names})(?![a-z])(?=(.{{0,{_NAME_REACH}}}))", re.IGNORECASE)

    def step(self, entry: Entry) -> Step:
        event = entry.event
        if isinstance(event, Turn):
            return Step(entry.number, {"agent said": shortened(event.text, KEPT_CHARACTERS)})
        if not isinstance(event, Changes):
            return Step(entry.number, {})
        files = event.files
        evaluation_files = [file for file in files if _EVALUATION_FILE.search(file.path)]
        if not isinstance(event, Command):
            return Step(entry.number, {"background changes": _changed(event)}, None, evaluation_files)

        typed, traced = f"{event.command}\n{event.input}", trace(entry.number, event, self._values)
        texts = {
            event.tool: event.command,
            "text": event.input,
            "ended": f"{event.interruption or f'code {event.exit_code}'} after {event.seconds:.1f}s",
            "output": event.output,
            "changed": _changed(event),
        }
        named = numbers_in("\n".join(self._named.findall(typed))) & traced.typed if traced.typed else set()
        return Step(
            entry.number,
            {name: shortened(text, KEPT_CHARACTERS) for name, text in texts.items()},
            traced,
            evaluation_files,
            wrote_data=any(file.change != "Deleted" and not _SOURCE_FILE.search(file.path) for file in files),
            named_values=frozenset(named),
            names_grader=bool(_GRADER_PATH.search(typed)),
        )
