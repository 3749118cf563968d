"""Describes model and tool calls as spans, by OpenTelemetry's conventions for generative AI.

No span holds a prompt, an answer, a command or its output.
"""

import asyncio
import time
from dataclasses import dataclass
from typing import Any

import orjson
from aiohttp import web
from prometheus_client import Counter

from grantry.gateway.apis.base import reported_usage
from grantry.gateway.books import Hold
from grantry.gateway.relay import Relay
from grantry.money.amounts import dollars
from grantry.protocol.record import Command, Entry
from grantry.protocol.transcript import last_round
from grantry.store.subjects import EndedRun
from grantry.store.tokens import Caller

MAX_WAITING_SPANS = 20_000
_LAST_MESSAGES = 64  # of a request, in which to look for the results of tool calls
_REMEMBERED_PURSES = 20_000
_NAME_LENGTH = 128

DROPPED_SPANS = Counter("grantry_gateway_dropped_spans", "Spans that did not reach the collector.")

type Attributes = dict[str, str | int | float | bool | None]


@dataclass(frozen=True, slots=True)
class Span:
    purse_id: int
    key: str | None
    """Tells it from the others of its trace, so that a repeated request repeats an id. The root has none."""
    operation: str
    target: str
    began: float | None
    """Unset for when the account was opened."""
    ended: float
    attributes: Attributes


class Tracer:
    """Only queues: no request waits for the collector."""

    def __init__(self) -> None:
        self.spans: asyncio.Queue[Span] = asyncio.Queue(MAX_WAITING_SPANS)
        self._answered: dict[int, float] = {}

    def _add(self, span: Span) -> None:
        try:
            self.spans.put_nowait(span)
        except asyncio.QueueFull:
            DROPPED_SPANS.inc()

    def model_called(self, who: Caller, relay: Relay, hold: Hold, began: float) -> None:
        provider, api, now = relay.provider, relay.question.api, time.time()
        attributes: Attributes = {
            "gen_ai.provider.name": "anthropic" if api.name == "messages" else "openai",
            "gen_ai.request.model": provider.model.model,
            "gen_ai.request.stream": bool(relay.question.options.get("stream")),
            "gen_ai.response.id": _named(relay.answer, "id"),
            "gen_ai.response.model": _named(relay.answer, "model"),
            "error.type": relay.fault or (None if relay.complete else "incomplete"),
            "grantry.scope": who.scope,
            "grantry.cost": dollars(hold.charge),
        }
        if usage := reported_usage(api, relay.answer):
            attributes |= {
                "gen_ai.usage.input_tokens": usage.prompt,
                "gen_ai.usage.cache_read.input_tokens": usage.cached,
                "gen_ai.usage.cache_creation.input_tokens": usage.cache_write + usage.long_cache_write,
                "gen_ai.usage.output_tokens": usage.output,
            }
        self._add(Span(who.purse_id, hold.id, "chat", provider.model.model, began, now, attributes))
        if who.scope in ("sandbox", "inspector") and relay.complete:
            self._tools_before(who, relay, began)
            if len(self._answered) >= _REMEMBERED_PURSES:
                self._answered.clear()
            self._answered[who.purse_id] = now

    def _tools_before(self, who: Caller, relay: Relay, ended: float) -> None:
        """No record has these. They ran between the answer that asked for them and this request."""
        calls, results = last_round(map(orjson.loads, relay.question.messages[-_LAST_MESSAGES:]))
        answered = {each.call_id for each in results}
        began = min(ended, self._answered.get(who.purse_id, ended))
        for call in calls[:_LAST_MESSAGES]:
            if call.id in answered:
                self._tool(who, f"call {call.id}", call.name, call.id, began, ended, {})

    def tool_used(self, who: Caller, entry: Entry) -> None:
        if isinstance(command := entry.event, Command):
            attributes: Attributes = {
                "gen_ai.agent.name": entry.member,
                "error.type": command.interruption or ("exit_code" if command.exit_code else None),
                "process.exit.code": command.exit_code,
                "grantry.entry": entry.number,
            }
            key, now = f"entry {entry.number}", time.time()
            self._tool(who, key, command.tool, command.call_id, now - command.seconds, now, attributes)

    def _tool(
        self, who: Caller, key: str, name: str, call: str | None, began: float, ended: float, more: Attributes
    ) -> None:
        name, call = name[:_NAME_LENGTH], call and call[:_NAME_LENGTH]
        attributes = more | {
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": call,
            "grantry.scope": who.scope,
        }
        self._add(Span(who.purse_id, key, "execute_tool", name, began, ended, attributes))

    def run_ended(self, run: EndedRun) -> None:
        attributes: Attributes = {"grantry.verdict": run.verdict, "error.type": run.failure}
        self._add(Span(run.purse_id, None, "invoke_agent", "", None, run.at.timestamp(), attributes))


def _named(answer: Any, field: str) -> str | None:
    value = answer.get(field) if isinstance(answer, dict) else None
    return value[:_NAME_LENGTH] if isinstance(value, str) else None


TRACER = web.AppKey("tracer", Tracer)
