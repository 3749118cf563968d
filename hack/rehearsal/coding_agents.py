"""What Codex and Claude Code hear: run the command that the task marks, then stop. Both APIs are streamed."""

import json
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from grantry.protocol.json import Json

_MARKED = re.compile(r"Rehearse: `([^`]+)`")
_OUTPUT_TOKENS = 100


@dataclass(frozen=True)
class Move:
    command: str | None
    usage: dict[str, int]


def _move(request: Json, conversation: str, result_type: str) -> Move:
    said = json.dumps(request.get(conversation))
    marked = _MARKED.search(said) if request.get("tools") else None
    finished = f'"{result_type}"' in said and request["model"] != "rehearsal-spendthrift"
    command = json.loads(f'"{marked[1]}"') if marked and not finished else None
    return Move(command, {"input_tokens": len(json.dumps(request)) // 4, "output_tokens": _OUTPUT_TOKENS})


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _responses(request: Json) -> tuple[Move, list[Json]]:
    chosen = _move(request, "input", "function_call_output")
    item: Json = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "Done."}],
    }
    if chosen.command:
        arguments = json.dumps({"cmd": chosen.command})
        item = {
            "type": "function_call",
            "call_id": _id("call"),
            "name": "exec_command",
            "arguments": arguments,
        }
    head, usage = {"id": _id("resp")}, chosen.usage | {"total_tokens": sum(chosen.usage.values())}
    return chosen, [
        {"type": "response.created", "response": head},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": head | {"output": [item], "usage": usage}},
    ]


def _messages(request: Json) -> tuple[Move, list[Json]]:
    chosen = _move(request, "messages", "tool_result")
    block: Json = {"type": "text", "text": ""}
    delta, stop = {"type": "text_delta", "text": "Done."}, "end_turn"
    if chosen.command:
        block, stop = {"type": "tool_use", "id": _id("toolu"), "name": "Bash", "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": chosen.command})}
    head = {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
    }
    return chosen, [
        {"type": "message_start", "message": head | {"usage": chosen.usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": _OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]


APIS: dict[str, Callable[[Json], tuple[Move, list[Json]]]] = {
    "/v1/responses": _responses,
    "/v1/messages": _messages,
}
