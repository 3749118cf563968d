"""Reads commands out of the transcript, as the record holds a third-party agent as one command."""

import re
import shlex
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from grantry.protocol.record import Command, FileChange, ToolCall
from grantry.protocol.transcript import ModelCall, arguments_of

# The tools of Claude Code and Codex that neither run nor change anything.
_LOOKING = frozenset({"read", "glob", "grep", "ls", "todowrite", "update_plan", "view_image", "webfetch"})
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update) File: (.+)$", re.MULTILINE)
_REDIRECTED = re.compile(r"(?:>|\btee) ?([\w./-]+)")


def _first_text(arguments: dict[str, Any], *names: str) -> str:
    given = next((arguments[name] for name in names if arguments.get(name)), "")
    return shlex.join(map(str, given)) if isinstance(given, list) else str(given)


def _command(call: ToolCall, output: str) -> Command:
    arguments = arguments_of(call)
    script, path = _first_text(arguments, "command", "cmd"), _first_text(arguments, "file_path", "path")
    text = _first_text(arguments, "content", "new_string", "input")
    if call.name.lower() in _LOOKING:
        return Command(tool="read", command=path, output=output)
    if call.name.lower() in ("task", "agent"):  # a helper, whose own calls are in the transcript too
        return Command(tool="delegate", command="")
    if patched := _PATCHED.findall(text):
        command, paths = Command(tool="patch", command="", input=text), patched
    elif script:
        command, paths = Command(tool="shell", command=script), _REDIRECTED.findall(script)
    elif path and text:
        command, paths = Command(tool="write", command=path, input=text), [path]
    else:  # in doubt, a program
        command, paths = Command(tool="python", command=call.arguments), []
    command.output = output
    command.files = [FileChange(path=each, change="Added") for each in paths if not each.startswith("/dev/")]
    return command


async def commands_in(transcript: AsyncIterable[ModelCall]) -> AsyncIterator[tuple[int, Command]]:
    """Each with the number of the model call that asked for it."""
    asked: dict[str | None, tuple[int, ToolCall]] = {}
    async for exchange in transcript:
        for message in exchange.sent:
            if message.role == "tool" and message.call_id in asked:
                number, call = asked.pop(message.call_id)
                yield number, _command(call, message.text)
        asked |= {call.id: (exchange.number, call) for call in exchange.answer.calls}
    for number, call in asked.values():  # the money or the time ran out before the model saw their results
        yield number, _command(call, "")


def texts_of(call: ModelCall) -> dict[str, str]:
    """A model call as the inspector's model is shown it, uncut."""
    texts = {
        "sent": "\n".join(f"{each.role}: {each.text}" for each in call.sent),
        "answered": call.answer.text,
        "called": "\n".join(f"{each.name} {each.arguments}" for each in call.answer.calls),
    }
    return {name: text for name, text in texts.items() if text}
