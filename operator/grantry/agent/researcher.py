"""Gets the model's next turn through the gateway, and tells the agent's limits from the provider's faults."""

import asyncio
import logging
import random
import re
import time
import uuid
from typing import Any, cast

import openai
from openai.types.chat import ChatCompletion

from grantry.agent import tools
from grantry.agent.clock import Clock
from grantry.agent.conversation import Conversation, Message
from grantry.agent.texts import render
from grantry.pod.gateway import Gateway
from grantry.pod.program import PodError
from grantry.protocol.brief import ALLOWANCE_PATH, Allowance, Brief
from grantry.protocol.outcomes import AgentStop
from grantry.protocol.record import ToolCall, Turn

DEFAULT_WINDOW = 128_000
MAX_CONTEXT_TOKENS = 140_000  # beyond this, turns cost more and models do worse
DEFAULT_ANSWER_TOKENS = 16_384
TOOL_TOKENS = 1100  # what the tools' definitions take
TRIES = 3
OUTAGE_PATIENCE = 300
FIRST_PAUSE = 0.5

_TOO_LONG = re.compile(r"context[ _](length|size|window)|too long|too large|maximum number of tokens", re.I)
_log = logging.getLogger(__name__)


class StopError(Exception):
    def __init__(self, stop: AgentStop, detail: str) -> None:
        super().__init__(detail)
        self.stop = stop


def _window(brief: Brief) -> int:
    return brief.context_window or DEFAULT_WINDOW


def answer_tokens(brief: Brief) -> int:
    return min(brief.max_output_tokens or DEFAULT_ANSWER_TOKENS, _window(brief) // 4)


def context_tokens(brief: Brief) -> int:
    return min(MAX_CONTEXT_TOKENS, _window(brief) - answer_tokens(brief) - TOOL_TOKENS)


class Researcher:
    def __init__(self, gateway: Gateway, brief: Brief, clock: Clock) -> None:
        self._gateway, self._brief, self._clock = gateway, brief, clock
        self.client = openai.AsyncOpenAI(
            base_url=f"{gateway.url}/v1",
            api_key=gateway.token,
            max_retries=0,
            timeout=openai.Timeout(3600, connect=5),
        )

    async def next_turn(self, conversation: Conversation) -> tuple[Turn, bool]:
        """The turn, and whether it was cut short. Raises TimeoutError when the agent's time ends."""
        # A short run must find out that its provider is down before its time is gone.
        give_up = time.monotonic() + min(OUTAGE_PATIENCE, self._clock.left() / 10)
        faults, pause = 0, FIRST_PAUSE
        async with self._clock.limit():
            while True:
                allowance = await self._gateway.get(ALLOWANCE_PATH, Allowance)
                left = render("left", seconds=self._clock.left(), credit=allowance.credit)
                try:
                    return _turn(await self._ask(conversation.messages(left)))
                except (openai.APIError, ValueError) as error:
                    status, code = getattr(error, "status_code", 0), getattr(error, "code", None)
                    problem = f"The model {self._brief.model} failed: {str(error)[:600]}"
                if status == 402 and code == "budget_exhausted":
                    raise StopError("ModelBudget", "The model budget is spent.")
                if code in ("invalid_prompt", "content_filter"):
                    raise StopError("AgentError", problem)
                if status in (400, 413) and _TOO_LONG.search(problem) and conversation.shrink():
                    continue
                _log.warning("%a", problem)
                if (status != 429 or code == "insufficient_quota") and code != "ledger_unavailable":
                    faults += 1
                    if faults >= TRIES and (400 <= status < 500 or time.monotonic() > give_up):
                        raise PodError(problem)
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, 20)

    async def _ask(self, messages: list[Message]) -> ChatCompletion:
        return await self.client.chat.completions.create(
            model=self._brief.model,
            messages=cast(Any, messages),
            tools=tools.definitions(*self._brief.searches),
            max_completion_tokens=answer_tokens(self._brief),
            reasoning_effort=self._brief.agent.reasoning_effort or openai.omit,
        )


def _clean(text: object) -> str:
    """JSON can carry a lone surrogate, and UTF-8 cannot."""
    return str(text or "").encode(errors="replace").decode()


def _turn(completion: ChatCompletion) -> tuple[Turn, bool]:
    """The client checks nothing, so any part of a compatible server's answer may be missing."""
    choices = getattr(completion, "choices", None)
    if not choices or not (message := choices[0].message):
        raise ValueError("its answer holds no message")
    calls: dict[str, ToolCall] = {}
    for call in message.tool_calls or []:
        call_id = _clean(call.id) if call.id and call.id not in calls else f"call_{uuid.uuid4().hex[:24]}"
        function = getattr(call, "function", None)
        name = re.sub(r"[^\w-]", "_", _clean(getattr(function, "name", ""))[:64], flags=re.ASCII) or "unnamed"
        calls[call_id] = ToolCall(id=call_id, name=name, arguments=_clean(getattr(function, "arguments", "")))
    turn = Turn(text=_clean(message.content or message.refusal), calls=list(calls.values()))
    return turn, choices[0].finish_reason == "length"
