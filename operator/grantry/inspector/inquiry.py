"""Lets the model look into a run for a few turns, and gets its audit whatever it does with them."""

import asyncio
from functools import partial
from typing import Any

from pydantic import ValidationError

from grantry.inspector import digest
from grantry.inspector.facts import Facts
from grantry.inspector.model import ModelClient, ModelError
from grantry.inspector.sources import Sources
from grantry.inspector.tools import PAGE_CHARACTERS, TOOLS, Audit, look_up
from grantry.llm.completions import as_text, read_completion
from grantry.llm.prompts import as_data
from grantry.llm.structured import CHAT_PATH, ask
from grantry.llm.tools import BadCallError, definitions, parse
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
_TOO_LARGE = (400, 402, 413)  # for the model's window, or for the money


class Inquiry:
    def __init__(self, client: ModelClient, sources: Sources, facts: Facts, found: list[Violation]) -> None:
        self._client, self._sources, self._brief = client, sources, facts.case.brief
        self._digest = partial(digest.messages, facts, found)
        self._tokens = min(ANSWER_TOKENS, self._brief.answer_tokens)
        free_tokens = self._brief.window_tokens - self._tokens - _INSTRUCTION_TOKENS
        self._room = min(CONTEXT_CHARACTERS, free_tokens * _CHARACTERS_PER_TOKEN)
        self._looked_up: list[Any] = []

    async def audit(self, deadline: float) -> Audit:
        left = deadline - asyncio.get_running_loop().time()
        try:
            async with asyncio.timeout(left * LOOKING_SHARE):
                if audit := await self._look():
                    return audit
        except (TimeoutError, ModelError):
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
        request = {
            "model": self._brief.model,
            "messages": messages,
            "tools": definitions(TOOLS),
            "max_completion_tokens": self._tokens,
        }
        for _ in range(MAX_TURNS):
            if not (completion := read_completion(await self._client.post(CHAT_PATH, body=request))):
                return None
            said = completion.choices[0].message
            if not said.tool_calls:
                try:
                    return Audit.model_validate_json(as_text(said.content))
                except ValidationError:
                    return None
            calls = said.tool_calls[:MAX_CALLS]
            echoed = [{"type": "function"} | call.model_dump() for call in calls]
            messages.append({"role": "assistant", "content": said.content, "tool_calls": echoed})
            for call in calls:
                arguments = as_text(call.function.arguments)
                result = await self._use(call.function.name or "", arguments)
                if isinstance(result, Audit):
                    return result
                messages.append({"role": "tool", "tool_call_id": call.id, "content": as_data(result)})
                room -= len(messages[-1]["content"]) + len(arguments)
            if room < 0 or await self._sources.credit() < reserve:
                break
        return None

    async def _use(self, name: str, arguments: str) -> Any:
        try:
            asked = parse(name, arguments, TOOLS)
        except BadCallError as error:
            return {"error": str(error)}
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
                return await ask(self._client, self._brief.model, prompt, Audit, max_tokens=self._tokens)
            except ModelError as error:
                if error.status not in _TOO_LARGE or (room := room // 2) < SMALLEST_DIGEST:
                    raise
