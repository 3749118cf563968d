"""Asks the model through the gateway, and tells the agent's limits from the provider's faults."""

import asyncio
import logging
import random
import re
import time
import uuid
from collections.abc import Callable
from typing import NamedTuple

import orjson

from grantry.agent.builtin.budget import Budget, OutOfCreditError, Permit
from grantry.agent.builtin.conversation import Conversation
from grantry.agent.clock import Clock
from grantry.agent.timing import Timing
from grantry.llm.completions import as_text, error_field, is_transient, read_completion
from grantry.pod.gateway import Gateway
from grantry.pod.program import PodError
from grantry.protocol.brief import Brief
from grantry.protocol.record import ToolCall, Turn

CHAT_PATH = "/v1/chat/completions"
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


def context_tokens(brief: Brief) -> int:
    """Where a handoff is due. The window must also hold the turn that passes this, and the notes."""
    room = (brief.window_tokens - brief.answer_tokens) * 4 // 5
    return min(brief.agent.handoff_tokens, room, GROUP_TOKENS // (brief.agent.group_size + 1))


class ModelClient:
    def __init__(self, gateway: Gateway, brief: Brief, timing: Timing) -> None:
        self._gateway, self._brief, self._timing = gateway, brief, timing
        self.budget = Budget(gateway, brief)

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
                    answer.turn.retry_seconds = self._timing.take_lost()
                    return answer
                code, said = error_field(body, "code"), body[:600].decode(errors="replace")
                problem = f"The model {self._brief.model} failed ({status or 'no answer'}): {said}"
                if status == 402 and code == "budget_exhausted":
                    raise OutOfCreditError
                if code in ("invalid_prompt", "content_filter"):
                    raise AgentError(problem)
                if status in (400, 413) and _TOO_LONG.search(problem) and conversation.shrink():
                    continue
                _log.warning("%a", problem)
                if not is_transient(status, code):
                    # A short run must find out that its provider is down before its time is gone.
                    give_up = give_up or began + min(OUTAGE_PATIENCE, clock.left() / 10)
                    faults += 1
                    if faults >= TRIES and (400 <= status < 500 or time.monotonic() > give_up):
                        raise PodError(problem)
                try:
                    await asyncio.sleep(pause * random.uniform(0.5, 1))
                finally:
                    self._timing.add_lost(began)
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


def _answer(body: bytes) -> Answer | None:
    if not (completion := read_completion(body)):
        return None
    choice, usage = completion.choices[0], completion.usage
    calls: dict[str, ToolCall] = {}
    for call in choice.message.tool_calls or []:
        call_id = call.id if call.id and call.id not in calls else f"call_{uuid.uuid4().hex[:24]}"
        name = re.sub(r"[^\w-]", "_", (call.function.name or "unnamed")[:64], flags=re.ASCII)
        calls[call_id] = ToolCall(id=call_id, name=name, arguments=as_text(call.function.arguments))
    text = as_text(choice.message.content or choice.message.refusal)
    turn = Turn(text=text, calls=list(calls.values()), prompt_tokens=usage.prompt_tokens if usage else None)
    return Answer(turn, choice.finish_reason == "length")
