"""The built-in agent's context. It is made from record entries alone, so a later attempt rebuilds it."""

import json
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from grantry.agent.texts import render
from grantry.pod.runner.capture import shortened
from grantry.protocol.record import Command, Entry, Note, Started, Turn

BYTES_PER_TOKEN = 3  # on the safe side for prose and code; the provider's refusal corrects it for the rest
MAX_SHOWN_BYTES = 16_000  # of one command's output
KEPT_SHARE = 0.6  # forgetting much at once, and seldom, lets providers cache the prompt

type Message = dict[str, Any]


@dataclass
class _Exchange:
    """A turn of the model's and all that answered it: kept or forgotten whole."""

    number: int
    turn: Turn
    results: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    left: str = ""
    size: int = 0

    def messages(self) -> list[Message]:
        calls = [call for call in self.turn.calls if call.id in self.results]
        said: Message = {"role": "assistant", "content": self.turn.text or (None if calls else "...")}
        if calls:
            said["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": _as_object(call.arguments)},
                }
                for call in calls
            ]
        answers = [
            {"role": "tool", "tool_call_id": call.id, "content": self.results[call.id]} for call in calls
        ]
        if self.remarks or not calls:
            answers.append({"role": "user", "content": "\n".join(self.remarks)})
        answers[-1]["content"] += self.left
        return [said, *answers]


def _as_object(arguments: str) -> str:
    """Some providers refuse a history that holds their own model's malformed arguments."""
    try:
        return arguments if isinstance(from_json(arguments), dict) else "{}"
    except ValueError:
        return "{}"


def _result(number: int, command: Command, room: int) -> str:
    """Escaping can make binary output several times as long, so the limit is on what is shown."""
    limit = MAX_SHOWN_BYTES
    while True:
        text = render(
            "result", number=number, command=command, lines=shortened(command.output, limit).splitlines()
        )
        if _size(text) <= min(room, 2 * MAX_SHOWN_BYTES) or limit < 300:
            return text
        limit //= 2


def _size(content: object) -> int:
    return len(json.dumps(content, ensure_ascii=False).encode())


class Conversation:
    def __init__(self, system: str, brief: str, tokens: int) -> None:
        self._system, self._brief, self._first_left = system, brief, ""
        self._room = tokens * BYTES_PER_TOKEN - _size([system, brief])
        self._exchanges: deque[_Exchange] = deque()
        self._forgotten_before = 0
        self._used = 0
        self.commands: set[int] = set()

    def add(self, entry: Entry) -> None:
        event = entry.event
        if isinstance(event, Command):
            self.commands.add(entry.number)
        if isinstance(event, Turn):
            self._exchanges.append(_Exchange(entry.number, event))
        if not self._exchanges:
            return
        last = self._exchanges[-1]
        match event:
            case Command(call_id=str(call_id)):
                last.results[call_id] = _result(entry.number, event, self._room // 3)
            case Note(call_id=str(call_id)):
                last.results[call_id] = event.text
            case Note():
                last.remarks.append(event.text)
            case Started():
                last.remarks = [render("resumed")]
        self._measure(last)
        if self._used > self._room:
            self._forget(spare=1)

    def _measure(self, exchange: _Exchange) -> None:
        self._used -= exchange.size
        exchange.size = _size(exchange.messages())
        self._used += exchange.size

    def _forget(self, spare: int) -> None:
        while len(self._exchanges) > spare and self._used > self._room * KEPT_SHARE:
            gone = self._exchanges.popleft()
            self._used -= gone.size
            self._forgotten_before = (
                self._exchanges[0].number if self._exchanges else max(self.commands | {gone.number}) + 1
            )

    def shrink(self) -> bool:
        """For when the provider finds the context too long after all. False if nothing is left to forget."""
        if not self._exchanges:
            return False
        self._room = min(self._room, self._used * 3 // 4)
        self._forget(spare=1 if len(self._exchanges) > 1 else 0)
        return True

    def messages(self, left: str) -> list[Message]:
        """`left` joins the last message for good, so that the next prompt begins with this one."""
        if self._exchanges:
            self._exchanges[-1].left = f"\n{left}"
            self._measure(self._exchanges[-1])
        else:
            self._first_left = f"\n\n{left}"
        opening = self._brief + self._first_left
        if self._forgotten_before:
            opening += "\n\n" + render("forgotten", number=self._forgotten_before)
        recent = [message for exchange in self._exchanges for message in exchange.messages()]
        return [{"role": "system", "content": self._system}, {"role": "user", "content": opening}, *recent]
