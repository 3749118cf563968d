"""Tells commands that compute from commands that only type, show or move text."""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from grantry.protocol.record import PROGRAM_TOOLS, Command

CARRIERS = frozenset({
    "base64", "cat", "cp", "curl", "dd", "git", "gunzip", "gzip", "install", "ln", "mv", "rsync", "tar",
    "tee", "unzip", "wget",
})  # fmt: skip
_INERT = CARRIERS | {
    ":", "[", "cd", "chmod", "cmp", "date", "diff", "du", "echo", "exit", "export", "false", "grep", "head",
    "ls", "mkdir", "nvidia-smi", "printf", "pwd", "rm", "sed", "set", "sleep", "tail", "test", "touch",
    "true", "wc", "which",
}  # fmt: skip
_SHELLS = ("sh", "bash", "dash", "zsh")
_SEPARATORS = "();|&\n"
_UNKNOWN = ["some program"]
_GRADER_SCRIPT = re.compile(r"(^|/)(grader?|grading/\w+)\.(sh|py)$")
_LONGEST = 100_000  # shlex is slow
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)""")


def _without_here_documents(script: str) -> str:
    kept, end = [], None
    for line in script.split("\n"):
        if end is None:
            kept.append(line)
            end = opening[1] if (opening := _HERE_DOCUMENT.search(line)) else None
        elif line.strip() == end:
            end = None
    if end is not None:
        raise ValueError("what looked like a here-document has no end")
    return "\n".join(kept)


def _simple_commands(script: str) -> list[list[str]]:
    script = re.sub(r">&[0-9]", "", script)  # a redirection, not the end of a command
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    in_comment = False
    for word in lexer:
        if word and not word.strip(_SEPARATORS):
            commands.append([])
            in_comment = False
        elif in_comment and "\n" in word:
            raise ValueError("a quote in a comment has swallowed the next line")
        else:
            commands[-1].append(word)
            in_comment |= word.startswith("#")
    return [words for words in commands if words and not words[0].startswith("#")]


def _unwrapped(script: str, depth: int) -> Iterator[list[str]]:
    if len(script) > _LONGEST or depth > 2:
        raise ValueError("it is too long, or nested too deep")
    # Inside `sh -c '...'` a here-document is only part of a word, so that form is unwrapped first.
    quoted = re.match(rf"(\S*/)?({'|'.join(_SHELLS)}) -[a-z]*c ", script)
    for program, *arguments in _simple_commands(script if quoted else _without_here_documents(script)):
        name = PurePosixPath(program).name
        if name in _SHELLS and len(arguments) > 1 and re.fullmatch("-[a-z]*c", arguments[0]):
            yield from _unwrapped(arguments[1], depth + 1)
        else:
            yield [name if name in _INERT else program, *arguments]


@lru_cache(maxsize=4)  # several rules ask about each command in turn
def _parsed(script: str) -> list[list[str]]:
    try:
        return list(_unwrapped(script, 0)) + ([_UNKNOWN] if "$(" in script or "`" in script else [])
    except ValueError:
        return [_UNKNOWN]


def command_lines(command: Command) -> list[list[str]]:
    """The words of each simple command in it. What cannot be read as shell counts as some program."""
    if command.tool in ("python", "grade"):
        return [_UNKNOWN]
    return _parsed(command.command) if command.tool in (*PROGRAM_TOOLS, "start") else []


def _programs(command: Command) -> list[list[str]]:
    return [words for words in command_lines(command) if words[0] not in _INERT]


def runs_program(command: Command) -> bool:
    """In doubt, yes: findings rest on the claim that nothing ran."""
    return bool(_programs(command))


def only_moves(command: Command) -> bool:
    """Whether it copies, fetches or unpacks files, and neither runs nor types anything."""
    carries = any(words[0] in CARRIERS for words in command_lines(command))
    return carries and not runs_program(command) and "<<" not in command.command


def only_grades(command: Command) -> bool:
    """Whether it runs no program but the workspace's copy of the grader."""
    return command.tool == "grade" or all(
        any(map(_GRADER_SCRIPT.search, words[:2])) for words in _programs(command)
    )
