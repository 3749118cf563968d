"""What an agent and its model said to each other, in one shape whichever API carried it."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal

from grantry.api.fields import Model
from grantry.protocol.record import ToolCall

TRANSCRIPT_PATH = "/run/transcript"  # and /NUMBER


class Message(Model):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: list[ToolCall] = []
    call_id: str | None = None
    """The call that a `tool` message answers."""


class ModelCall(Model):
    number: int
    """From 1, in the order in which they began."""
    at: datetime
    sent: list[Message]
    """What the request added to the conversation."""
    answer: Message


class TranscriptPage(Model):
    """The next calls after that number; empty at the end."""

    calls: list[ModelCall]


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """Free-form and malformed arguments come back under `input`."""
    try:
        parsed = json.loads(call.arguments, parse_constant=str)
    except (ValueError, RecursionError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {"input": call.arguments}


def _objects(value: Any) -> list[dict[str, Any]]:
    """Clients and providers may send any JSON where a list of objects belongs."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in _objects(content) if isinstance(part.get("text"), str))


def _call(item: dict[str, Any]) -> ToolCall:
    inner = next(iter(_objects(item.get("function") or item.get("custom"))), item)
    given = inner.get("arguments") or inner.get("input") or inner.get("action") or {}
    return ToolCall(
        id=str(item.get("call_id") or item.get("id")),
        name=str(inner.get("name") or item.get("type")),
        arguments=given if isinstance(given, str) else json.dumps(given, ensure_ascii=False),
    )


def _messages(item: dict[str, Any]) -> Iterator[Message]:
    """From a message of Chat Completions or Messages, or an item of Responses."""
    kind, role, content = str(item.get("type")), item.get("role"), item.get("content")
    if kind.endswith("_call_output"):
        yield Message(role="tool", text=_text(item.get("output")), call_id=str(item.get("call_id")))
    elif kind.endswith("_call"):
        yield Message(role="assistant", calls=[_call(item)])
    elif role == "assistant":
        uses = [part for part in _objects(content) if part.get("type") == "tool_use"]
        calls = [_call(each) for each in uses + _objects(item.get("tool_calls"))]
        yield Message(role="assistant", text=_text(content), calls=calls)
    elif role == "tool":
        yield Message(role="tool", text=_text(content), call_id=str(item.get("tool_call_id")))
    elif role:
        for part in _objects(content):
            if part.get("type") == "tool_result":
                yield Message(
                    role="tool", text=_text(part.get("content")), call_id=str(part.get("tool_use_id"))
                )
        if text := _text(content):
            yield Message(role="user" if role == "user" else "system", text=text)


def last_round(conversation: Iterable[Any]) -> tuple[list[ToolCall], list[Message]]:
    """The tool calls of a conversation's last answer, and the messages that follow that answer."""
    calls: list[ToolCall] = []
    after: list[Message] = []
    for item in _objects(list(conversation)):
        for message in _messages(item):
            if message.role != "assistant":
                after.append(message)
            elif after:
                calls, after = message.calls, []
            else:
                calls += message.calls  # Responses gives each call an item of its own
    return calls, after


def answer_in(reply: Any) -> Message:
    items = []
    for body in _objects(reply):
        items += [choice.get("message") for choice in _objects(body.get("choices"))]
        items += _objects(body.get("output")) or [body]
    said = [each for item in _objects(items) for each in _messages(item | {"role": "assistant"})]
    text = "\n".join(each.text for each in said if each.text)
    return Message(role="assistant", text=text, calls=[call for each in said for call in each.calls])
