"""Lets the model look into a run for a few turns, and gets its audit whatever it does with them."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, cast

import openai
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageFunctionToolCall
from pydantic import ValidationError

from grantry.inspector import digest
from grantry.inspector.dossier import Dossier
from grantry.inspector.sources import Sources
from grantry.inspector.tools import PAGE_CHARACTERS, TOOLS, Audit, look_up
from grantry.llm.prompts import as_data
from grantry.llm.structured import ask
from grantry.protocol.faults import describe
from grantry.protocol.outcomes import Violation

MAX_TURNS = 12
MAX_CALLS = 6  # in one turn
DIGEST_CHARACTERS = 40_000
CONTEXT_CHARACTERS = 160_000  # the digest and all that is looked up
SMALLEST_DIGEST = 3000
ANSWER_TOKENS = 8000  # reasoning counts against it
LOOKING_SHARE = 0.6  # of the money and the time: the rest is kept for the report
_INSTRUCTION_TOKENS = 2000
_CHARACTERS_PER_TOKEN = 2  # logs and JSON are dense
_PAUSE_SECONDS = 2
_TOO_LARGE = (400, 402, 413)  # for the model's window, or for the money


def _definitions() -> list[ChatCompletionFunctionToolParam]:
    schemas = {name: tool.model_json_schema() for name, tool in TOOLS.items()}
    return [
        {
            "type": "function",
            "function": {"name": name, "description": each.pop("description"), "parameters": each},
        }
        for name, each in schemas.items()
    ]


def _is_passing(error: openai.APIError) -> bool:
    """Whether the fault is the platform's, and says nothing about the model."""
    if isinstance(error, openai.APIStatusError):
        waiting = error.status_code == 429 and error.response.headers.get("x-should-retry") != "false"
        return waiting or error.code == "ledger_unavailable"
    return isinstance(error, openai.APIConnectionError)


async def _patiently[Answer](request: Callable[[], Awaitable[Answer]]) -> Answer:
    while True:
        try:
            return await request()
        except openai.APIError as error:
            if not _is_passing(error):
                raise
        await asyncio.sleep(_PAUSE_SECONDS)


class Inquiry:
    def __init__(
        self, client: openai.AsyncOpenAI, sources: Sources, dossier: Dossier, found: list[Violation]
    ) -> None:
        self._client, self._sources, self._brief = client, sources, dossier.case.brief
        self._digest = partial(digest.messages, dossier, found)
        window = self._brief.context_window or 128_000
        self._tokens = min(ANSWER_TOKENS, self._brief.max_output_tokens or ANSWER_TOKENS, window // 4)
        self._room = min(
            CONTEXT_CHARACTERS, (window - self._tokens - _INSTRUCTION_TOKENS) * _CHARACTERS_PER_TOKEN
        )
        self._looked_up: list[Any] = []

    async def audit(self, deadline: float) -> Audit:
        left = deadline - asyncio.get_running_loop().time()
        try:
            async with asyncio.timeout(left * LOOKING_SHARE):
                if audit := await self._look():
                    return audit
        except (TimeoutError, openai.APIStatusError):
            pass  # such as a server that knows no tools; a lasting fault shows again below
        return await self._conclude()

    async def _look(self) -> Audit | None:
        """None if the model stops, or is stopped, without a report."""
        opening = min(DIGEST_CHARACTERS, self._room // 2)
        if opening < SMALLEST_DIGEST:
            return None
        messages: list[Any] = list(self._digest(opening))
        room = self._room - len(messages[-1]["content"])
        reserve = await self._sources.credit() * (1 - LOOKING_SHARE)
        request = partial(
            self._client.chat.completions.create,
            model=self._brief.model,
            messages=messages,
            tools=_definitions(),
            max_completion_tokens=self._tokens,
        )
        for _ in range(MAX_TURNS):
            choices = (await _patiently(request)).choices
            if not choices or not (said := choices[0].message):
                return None
            if not said.tool_calls:
                try:
                    return Audit.model_validate_json(said.content or "")
                except ValidationError:
                    return None
            calls = cast(list[ChatCompletionMessageFunctionToolCall], said.tool_calls[:MAX_CALLS])
            messages.append(
                {"role": "assistant", "content": said.content, "tool_calls": [c.to_dict() for c in calls]}
            )
            for call in calls:
                result = await self._use(call.function.name, call.function.arguments)
                if isinstance(result, Audit):
                    return result
                messages.append({"role": "tool", "tool_call_id": call.id, "content": as_data(result)})
                room -= len(messages[-1]["content"]) + len(call.function.arguments)
            if room < 0 or await self._sources.credit() < reserve:
                break
        return None

    async def _use(self, name: str, arguments: str) -> Any:
        if name not in TOOLS:
            return {"error": f"the tools are {', '.join(TOOLS)}"}
        try:
            asked = TOOLS[name].model_validate_json(arguments or "{}")
        except ValidationError as error:
            return {"error": describe(error)}
        if isinstance(asked, Audit):
            return asked
        result = digest.fit(await look_up(self._sources, asked), 2 * PAGE_CHARACTERS)
        self._looked_up.append({name: asked.to_json(), "result": result})
        return result

    async def _conclude(self) -> Audit:
        """One question with no tools, which needs nothing of a server but JSON, and shrinks until it fits."""
        room = min(self._room, DIGEST_CHARACTERS * (2 if self._looked_up else 1))
        while True:
            prompt = self._digest(max(room, SMALLEST_DIGEST), self._looked_up)
            try:
                request = partial(
                    ask, self._client, self._brief.model, prompt, Audit, max_tokens=self._tokens
                )
                return await _patiently(request)
            except openai.APIStatusError as error:
                if error.status_code not in _TOO_LARGE or (room := room // 2) < SMALLEST_DIGEST:
                    raise
