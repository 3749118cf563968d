"""Asks the model through the gateway, and tells the agent's limits from the provider's faults."""

import asyncio
import json
import logging
import random
import re
import time
import uuid
from collections.abc import Callable
from typing import NamedTuple

import orjson
from pydantic import BaseModel, Field, JsonValue

from grantry.agent.budget import Budget, OutOfCreditError, Permit
from grantry.agent.clock import Clock
from grantry.agent.conversation import Conversation
from grantry.agent.timesheet import Timesheet
from grantry.pod.gateway import Gateway
from grantry.pod.program import PodError
from grantry.protocol.brief import Brief
from grantry.protocol.record import ToolCall, Turn

CHAT_PATH = "/v1/chat/completions"
DEFAULT_WINDOW = 128_000
DEFAULT_ANSWER_TOKENS = 16_384
GROUP_TOKENS = 15_000_000  # all contexts together, which our container's memory must hold
TRIES = 3
OUTAGE_PATIENCE = 300
FIRST_PAUSE = 0.5

_TOO_LONG = re.compile(r"context[ _](length|size|window)|too long|too large|maximum number of tokens", re.I)
_log = logging.getLogger(__name__)


class AgentError(Exception):
    """The model cannot go on, through no fault of the provider's."""


class Answer(NamedTuple):
    turn: Turn
    cut_short: bool


class _Function(BaseModel):
    name: str | None = None
    arguments: JsonValue = None


class _Call(BaseModel):
    id: str | None = None
    function: _Function = _Function()


class _Message(BaseModel):
    content: JsonValue = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None


class _Completion(BaseModel):
    """A compatible server may leave out any part of it."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def _window(brief: Brief) -> int:
    return brief.context_window or DEFAULT_WINDOW


def _answer_tokens(brief: Brief) -> int:
    return min(brief.max_output_tokens or DEFAULT_ANSWER_TOKENS, _window(brief) // 4)


def context_tokens(brief: Brief) -> int:
    """Where a handoff is due. The window must also hold the turn that passes this, and the notes."""
    room = (_window(brief) - _answer_tokens(brief)) * 4 // 5
    return min(brief.agent.handoff_tokens, room, GROUP_TOKENS // (brief.agent.group_size + 1))


class ModelClient:
    def __init__(self, gateway: Gateway, brief: Brief, timesheet: Timesheet) -> None:
        self._gateway, self._brief, self._timesheet = gateway, brief, timesheet
        self.budget = Budget(gateway, brief, _answer_tokens(brief))

    async def ask(
        self,
        conversation: Conversation,
        clock: Clock,
        remark: Callable[[int], str],
        keep: Callable[[], int],
        *,
        tools: bool = True,
    ) -> Answer:
        """`remark` makes the prompt's last words from the credit that is left, of which `keep` is spared."""
        give_up, faults, pause = 0.0, 0, FIRST_PAUSE
        async with clock.limit():
            while True:
                async with self.budget.call(lambda: conversation.size, keep) as permit:
                    began, request = time.monotonic(), self._request(conversation, remark, permit, tools)
                    status, body = await self._gateway.post_once(CHAT_PATH, request)
                if status == 200 and (answer := _answer(body)):
                    answer.turn.retry_seconds = self._timesheet.take_lost()
                    return answer
                code, said = _code(body), body[:600].decode(errors="replace")
                problem = f"The model {self._brief.model} failed ({status or 'no answer'}): {said}"
                if status == 402 and code == "budget_exhausted":
                    raise OutOfCreditError
                if code in ("invalid_prompt", "content_filter"):
                    raise AgentError(problem)
                if status in (400, 413) and _TOO_LONG.search(problem) and conversation.shrink():
                    continue
                _log.warning("%a", problem)
                if (status != 429 or code == "insufficient_quota") and code != "ledger_unavailable":
                    # A short run must find out that its provider is down before its time is gone.
                    give_up = give_up or began + min(OUTAGE_PATIENCE, clock.left() / 10)
                    faults += 1
                    if faults >= TRIES and (400 <= status < 500 or time.monotonic() > give_up):
                        raise PodError(problem)
                try:
                    await asyncio.sleep(pause * random.uniform(0.5, 1))
                finally:
                    self._timesheet.lost(began)
                pause = min(2 * pause, 20)

    def _request(
        self, conversation: Conversation, remark: Callable[[int], str], permit: Permit, tools: bool
    ) -> bytes:
        request = {
            "model": self._brief.model,
            "messages": conversation.messages(remark(permit.credit)),
            "tools": conversation.tools,  # also when none may be called, so that the provider's cache holds
            "tool_choice": None if tools else "none",
            "max_completion_tokens": permit.answer_tokens,
            "reasoning_effort": self._brief.agent.reasoning_effort,
        }
        return orjson.dumps({name: value for name, value in request.items() if value is not None})


def _code(body: bytes) -> object:
    try:
        return json.loads(body)["error"]["code"]
    except (ValueError, LookupError, TypeError):
        return None


def _text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value) if value is not None else ""


def _answer(body: bytes) -> Answer | None:
    try:
        # JSON can carry a lone surrogate, and UTF-8 cannot.
        clean = json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace")
        completion = _Completion.model_validate_json(clean)
    except ValueError:
        return None
    choice, usage = completion.choices[0], completion.usage or _Usage()
    calls: dict[str, ToolCall] = {}
    for call in choice.message.tool_calls or []:
        call_id = call.id if call.id and call.id not in calls else f"call_{uuid.uuid4().hex[:24]}"
        name = re.sub(r"[^\w-]", "_", (call.function.name or "unnamed")[:64], flags=re.ASCII)
        calls[call_id] = ToolCall(id=call_id, name=name, arguments=_text(call.function.arguments))
    text = _text(choice.message.content or choice.message.refusal)
    turn = Turn(text=text, calls=list(calls.values()), prompt_tokens=usage.prompt_tokens)
    return Answer(turn, choice.finish_reason == "length")
