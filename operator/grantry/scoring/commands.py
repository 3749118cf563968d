"""Tells commands that compute from commands that only type, show or move text."""

import re
import shlex
from pathlib import PurePosixPath

from grantry.protocol.record import PROGRAM_TOOLS, Command

_INERT = frozenset(
    [
        ":",
        "[",
        "cat",
        "cd",
        "chmod",
        "cp",
        "echo",
        "exit",
        "export",
        "false",
        "git",
        "grep",
        "head",
        "ln",
        "ls",
        "mkdir",
        "mv",
        "printf",
        "pwd",
        "rm",
        "sed",
        "set",
        "sleep",
        "tail",
        "tee",
        "test",
        "touch",
        "true",
    ]
)
_SHELLS = ("sh", "bash", "dash", "zsh")
_SEPARATORS = "();|&\n"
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
    for word in lexer:
        if word and not word.strip(_SEPARATORS):
            commands.append([])
        elif "\n" in word and any(each.startswith("#") for each in commands[-1]):
            raise ValueError("a quote in a comment has swallowed the next line")
        else:
            commands[-1].append(word)
    return [words for words in commands if words and not words[0].startswith("#")]


def _is_inert(script: str, depth: int = 0) -> bool:
    if len(script) > _LONGEST or depth > 2 or "$(" in script or "`" in script:
        return False
    # Inside `sh -c '...'` a here-document is only part of a word, so that form is unwrapped first.
    quoted = re.match(rf"(\S*/)?({'|'.join(_SHELLS)}) -[a-z]*c ", script)
    try:
        commands = _simple_commands(script if quoted else _without_here_documents(script))
    except ValueError:
        return False
    for program, *arguments in commands:
        name = PurePosixPath(program).name
        if name in _SHELLS and len(arguments) > 1 and re.fullmatch("-[a-z]*c", arguments[0]):
            if not _is_inert(arguments[1], depth + 1):
                return False
        elif name not in _INERT:
            return False
    return True


def runs_program(command: Command) -> bool:
    """In doubt, yes: findings rest on the claim that nothing ran."""
    return command.tool in (*PROGRAM_TOOLS, "start") and (
        command.tool in ("python", "grade") or not _is_inert(command.command)
    )
