"""A reply in the Chat Completions format, whole or in chunks."""

import time
import uuid
from collections.abc import Iterator

from grantry.protocol.json import Json
from hack.rehearsal.chat import Chat, Reply

CHUNK_CHARACTERS = 80


def usage(chat: Chat, reply: Reply) -> dict[str, int]:
    read, written = chat.prompt_tokens, reply.tokens * (chat.n or 1)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _envelope(chat: Chat, kind: str) -> Json:
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": kind,
        "created": int(time.time()),
        "model": chat.model,
    }


def _finish_reason(reply: Reply) -> str:
    return "length" if reply.cut_short else "tool_calls" if reply.tool else "stop"


def _call(name: str, arguments: str) -> Json:
    function = {"name": name, "arguments": arguments}
    return {"id": f"call_{uuid.uuid4().hex[:24]}", "type": "function", "function": function}


def _pieces(text: str) -> list[str]:
    return [text[start : start + CHUNK_CHARACTERS] for start in range(0, len(text), CHUNK_CHARACTERS)]


def completion(chat: Chat, reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": None, "refusal": None}
    message["refusal" if reply.refused else "content"] = reply.text
    if reply.tool:
        message["tool_calls"] = [_call(reply.tool, reply.arguments)]
    choice = {"message": message, "finish_reason": _finish_reason(reply)}
    choices = [choice | {"index": index} for index in range(chat.n or 1)]
    return _envelope(chat, "chat.completion") | {"choices": choices, "usage": usage(chat, reply)}


def chunks(chat: Chat, reply: Reply) -> Iterator[Json]:
    deltas: list[Json] = [{"role": "assistant"}]
    deltas += ({"refusal" if reply.refused else "content": piece} for piece in _pieces(reply.text))
    if reply.tool:
        parts = [
            _call(reply.tool, ""),
            *({"function": {"arguments": each}} for each in _pieces(reply.arguments)),
        ]
        deltas += ({"tool_calls": [part | {"index": 0}]} for part in parts)
    envelope = _envelope(chat, "chat.completion.chunk")
    for index in range(chat.n or 1):
        for delta in [*deltas, {}]:
            choice = {
                "index": index,
                "delta": delta,
                "finish_reason": None if delta else _finish_reason(reply),
            }
            yield envelope | {"choices": [choice]}
    if (chat.stream_options or {}).get("include_usage"):
        yield envelope | {"choices": [], "usage": usage(chat, reply)}
