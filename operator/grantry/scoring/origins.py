"""Follows how each file of a workspace came to be: computed there, or brought in as it is."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from grantry.protocol.mounts import DATASETS
from grantry.protocol.record import Changes, Command, FileChange
from grantry.scoring.commands import CARRIERS, command_lines, only_moves, runs_program

type Way = Literal["copied", "typed"]

MAX_NAMES = 100_000

SOURCE_FILE = re.compile(
    r"\.(py|pyc|ipynb|sh|r|jl|c|h|cc|cpp|cu|rs|js|md|ya?ml|toml|ini|cfg|lock)$"
    r"|config|settings|params|requirements|licen[cs]e|(^|/)(\.git|(setup|args|options)\.)",
    re.IGNORECASE,
)
RESULT_FILE = re.compile(
    r"result|metric|score|predict|preds|submission|answer|summary|evaluat|(^|[/_.-])(logs?|out|outputs?)([/_.-]|$)",
    re.IGNORECASE,
)
_OUTSIDE = re.compile(rf"{DATASETS}/|://|\blibrary/|\b(curl|wget)\b")
_COPYING_CALL = re.compile(
    r"shutil\.|copyfile|urlretrieve|urlopen|requests\.get|write_bytes|\b(cp|curl|wget) "
)
_ASSIGNED = re.compile(r"\s*(?:export )?(\w+) ?=")
_WORD = re.compile(r"[\w.-]+")
_BACKGROUND = re.compile(r" &( |$)", re.MULTILINE)
_TYPING_TOOLS = ("write", "replace", "patch")


@dataclass(frozen=True, slots=True)
class Origin:
    entry: int
    size: int
    sha256: str | None
    brought: Way | None
    """Copied means from outside the run. Unset if it was made there."""
    singled_out: bool
    """The command that brought it named it."""
    seconds: float
    """What all commands up to it took."""


class Origins:
    def __init__(self) -> None:
        self.files: dict[str, Origin] = {}
        """Those that the run made or changed, and has not deleted."""
        self._foreign: set[str] = set()  # names in commands that reached outside
        self._copiers: set[str] = set()  # scripts that do
        self._brought: dict[str | None, Origin] = {}  # by hash
        self._seconds = 0.0
        self._jobs = 0  # programs under way, whose files are listed with whichever entry comes next

    def _reach(self, command: Command) -> set[str]:
        """The names in those parts of the command that copy from outside the run."""
        names: set[str] = set()
        started: set[str] = set()  # the names in its other parts
        for program, *arguments in command_lines(command):
            own = {PurePosixPath(word.lstrip("<>")).name for word in arguments if word[:1] != "-"} - {""}
            outside = own & self._foreign or any(map(_OUTSIDE.search, (program, *arguments)))
            if program in CARRIERS and outside:
                names |= own
            else:
                started |= own | {PurePosixPath(program).name}
        if started & self._copiers and runs_program(command):
            names |= self._foreign
        if command.tool in ("python", "shell", *_TYPING_TOOLS):
            copying = _copying_lines(f"{command.command}\n{command.input}")
            scripts = [
                PurePosixPath(file.path).name for file in command.files if SOURCE_FILE.search(file.path)
            ]
            if copying and (scripts or command.tool == "python" or not names):
                names.update(_WORD.findall("\n".join(copying)))
                self._copiers.update(scripts)
        if len(self._foreign) < MAX_NAMES:
            self._foreign |= names
        return names

    def see(self, entry: int, event: Changes) -> None:
        command = event if isinstance(event, Command) else Command(tool="wait", command="")
        names, program = self._reach(command), runs_program(command)
        if command.tool == "agent" and program:
            names = self._foreign  # its transcript has been seen
        self._seconds += command.seconds
        # Where anything else may have written too, only a file's name ties it to the copying.
        mixed = program or self._jobs > 0 or command.member is not None
        self._jobs += command.tool == "start" or bool(_BACKGROUND.search(command.command))
        self._jobs -= command.tool == "job"
        typing = not program and _types(command)
        typed_names = set(_WORD.findall(f"{command.command}\n{command.input}")) if typing else set()

        def origin(file: FileChange) -> Origin:
            path = PurePosixPath(file.path)
            named = path.name in names
            if not program and (earlier := self._brought.get(file.sha256)):  # renamed, copied or touched
                return replace(earlier, singled_out=earlier.singled_out or named)
            copied = not names.isdisjoint(path.parts) if mixed else bool(names)
            way: Way | None = "copied" if copied else "typed" if path.name in typed_names else None
            return Origin(entry, file.size, file.sha256, way, named, self._seconds)

        for file in event.files:
            if file.change == "Deleted":
                self.files.pop(file.path, None)
                continue
            found = self.files[file.path] = origin(file)
            if not found.brought:
                self._brought.pop(file.sha256, None)
            elif file.sha256:
                self._brought[file.sha256] = found


def _copying_lines(script: str) -> list[str]:
    """Those that copy from outside the run, also by way of a variable."""
    variables: set[str] = set()
    found = []
    for line in script.splitlines() if _OUTSIDE.search(script) else []:
        if _OUTSIDE.search(line) or not variables.isdisjoint(re.findall(r"\w+", line)):
            if _COPYING_CALL.search(line):
                found.append(line)
            elif assigned := _ASSIGNED.match(line):
                variables.add(assigned[1])
    return found


def _types(command: Command) -> bool:
    writers = ("echo", "printf", "base64")
    return (
        command.tool in _TYPING_TOOLS
        or "<<" in command.command
        or any(words[0] in writers for words in command_lines(command))
    )


def is_computed(path: str, made_by: Command | None) -> bool:
    """Whether, as far as this one command shows, a program made the file."""
    if made_by is None:
        return True  # by a background job
    alone = Origins()
    alone.see(1, made_by.model_copy(update={"files": [FileChange(path=path, change="Added")]}))
    return not (
        alone.files[path].brought or only_moves(made_by) or made_by.tool in (*_TYPING_TOOLS, "library")
    )
