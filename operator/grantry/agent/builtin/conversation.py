"""One researcher's context. It is made from record entries alone, so a later attempt rebuilds it."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import orjson

from grantry.agent.texts import render
from grantry.pod.runner.capture import shortened
from grantry.protocol.record import Assigned, Command, Entry, Handoff, Note, Reported, Started, Turn

BYTES_PER_TOKEN = 3.0  # until the provider has counted a prompt
MAX_SHOWN_BYTES = 16_000  # of one command's output
MIN_SHOWN_BYTES = 200
MAX_NOTES_BYTES = 24_000
KEPT_SHARE = 0.6  # of a context that must shrink

type Message = dict[str, Any]


@dataclass
class _Exchange:
    """A turn of the model's and all that answered it: kept or forgotten whole."""

    turn: Turn | None = None
    """Unset for the first, which is the brief."""
    results: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    left: str = ""
    """The time and credit that were left, as the prompt's last words."""
    size: int = 0

    def messages(self) -> list[Message]:
        """Calls that got no answer are left out, as providers refuse them."""
        messages: list[Message] = []
        calls = [call for call in self.turn.calls if call.id in self.results] if self.turn else []
        if self.turn:
            messages.append({"role": "assistant", "content": self.turn.text or (None if calls else "...")})
        for call in calls:
            function = {"name": call.name, "arguments": _as_object(call.arguments)}
            made = {"id": call.id, "type": "function", "function": function}
            messages[0].setdefault("tool_calls", []).append(made)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": self.results[call.id]})
        if self.remarks or not calls:
            messages.append({"role": "user", "content": "\n\n".join(self.remarks)})
        messages[-1]["content"] += self.left
        return messages


def _as_object(arguments: str) -> str:
    """Some providers refuse a history that holds their own model's malformed arguments."""
    try:
        return arguments if isinstance(orjson.loads(arguments), dict) else "{}"
    except ValueError:
        return "{}"


def _size(content: object) -> int:
    return len(orjson.dumps(content))


def _fitted(template: str, entry: Entry, text: str, room: int, limit: int = MAX_SHOWN_BYTES) -> str:
    """Escaping can make binary output several times as long, so `room` is for what is shown."""
    most = min(room, 2 * limit)
    while True:
        shown = render(template, entry=entry, lines=shortened(text, limit).splitlines())
        if _size(shown) <= most or limit <= MIN_SHOWN_BYTES:
            return shown
        limit = max(MIN_SHOWN_BYTES, min(limit // 2, room))


class Conversation:
    def __init__(self, system: str, brief: str, tools: list[Message], tokens: int) -> None:
        self.tools = tools
        self._system, self._brief, self._tokens = system, brief, tokens
        self._fixed = _size([system, brief, tools])
        self._bytes_per_token = BYTES_PER_TOKEN
        self._assignment = self._notes = ""
        self._exchanges: deque[_Exchange] = deque()
        self._used = self._unread = 0
        self._prompted: int | None = None  # the size of the prompt that the next turn answers
        self.news: list[str] = []
        """What came unasked. It joins the next prompt, and not one that the model is already answering."""
        self._begin()

    @property
    def size(self) -> int:
        """Of the next prompt, in bytes."""
        return self._fixed + self._used + self._unread

    @property
    def _room(self) -> int:
        """However long the brief, there is room to work: otherwise every turn would need a handoff."""
        whole = int(self._tokens * self._bytes_per_token)
        return max(whole - self._fixed, whole // 3)

    @property
    def is_full(self) -> bool:
        return len(self._exchanges) > 1 and self._used + self._unread > self._room

    def _begin(self) -> None:
        self._opening = _Exchange(remarks=list(filter(None, [self._brief, self._assignment, self._notes])))
        self._opening.size = _size(self._brief)  # counted in `_fixed`
        self._exchanges, self._used = deque([self._opening]), 0
        self._measure(self._opening)

    def _measure(self, exchange: _Exchange) -> None:
        self._used -= exchange.size
        exchange.size = _size(exchange.messages())
        self._used += exchange.size

    def _shown(self, template: str, entry: Entry, text: str) -> str:
        """Each takes at most half of what its turn has left, so no number of them floods the context."""
        last = self._exchanges[-1]
        room = (self._room // 2 - self._unread - (last.size if last.turn else 0)) // 2
        return _fitted(template, entry, text, room)

    def add(self, entry: Entry) -> None:
        match event := entry.event:
            case Turn():
                self._answered(event)
            case Command():
                self._tell(self._shown("result", entry, event.output), event.call_id)
            case Note():
                self._tell(event.text, event.call_id)
            case Assigned():
                self._assignment = render("assigned", event=event)
                self._tell(self._assignment)
            case Reported():
                self._tell(render("delivered"), event.call_id or "")
            case Handoff():
                self._notes = _fitted("notes", entry, event.notes, self._room // 3, MAX_NOTES_BYTES)
                self._prompted = None
                self._begin()
            case Started() if len(self._exchanges) > 1 or self._notes:
                if (resumed := render("resumed")) not in self.news:
                    self._tell(resumed)

    def hear(self, report: Entry) -> None:
        """For the lead: a member's report."""
        assert isinstance(report.event, Reported)
        self._tell(self._shown("reported", report, report.event.text))

    def _tell(self, text: str, call_id: str | None = None) -> None:
        if call_id is None:
            self.news.append(text)
            self._unread += _size(text) + 2
        else:
            self._exchanges[-1].results[call_id] = text
            self._measure(self._exchanges[-1])

    def _read_news(self) -> None:
        self._exchanges[-1].remarks += self.news
        self.news, self._unread = [], 0
        self._measure(self._exchanges[-1])

    def _answered(self, turn: Turn) -> None:
        if self._prompted is None:  # it is read from the record
            self._read_news()
        if turn.prompt_tokens:
            self._bytes_per_token = min(5, max(1, (self._prompted or self.size) / turn.prompt_tokens))
        self._prompted = None
        self._exchanges.append(_Exchange(turn))
        self._measure(self._exchanges[-1])

    def offer(self, tools: list[Message]) -> None:
        self._fixed += _size(tools) - _size(self.tools)
        self.tools = tools

    def shrink(self, spare: int = 0) -> bool:
        """Forgets the oldest turns of a prompt that is too long or dear. False if only `spare` are left."""
        turns = len(self._exchanges) - 1
        if turns <= spare:
            return False
        self._tokens = min(self._tokens, int(self.size / self._bytes_per_token * 0.75))  # hand off sooner
        kept = self._used * KEPT_SHARE
        fewest = 1 if turns > 1 else 0  # the latest turn goes only when it is the last one left
        self._exchanges.popleft()  # the opening, which is put back
        while len(self._exchanges) > fewest and self._used > kept:
            self._used -= self._exchanges.popleft().size
        self._exchanges.appendleft(self._opening)
        recalled = [each for each in (self._assignment, render("forgotten")) if each]
        self._opening.remarks += [each for each in recalled if each not in self._opening.remarks]
        self._measure(self._opening)
        return True

    def messages(self, left: str) -> list[Message]:
        """`left` joins the last message for good, so that the next prompt begins with this one."""
        self._exchanges[-1].left = f"\n{left}"
        self._read_news()
        self._prompted = self.size
        said = [message for exchange in self._exchanges for message in exchange.messages()]
        return [{"role": "system", "content": self._system}, *said]
