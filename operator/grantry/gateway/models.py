"""The routes that reach a model: hold the worst case, forward, settle the real usage."""

import time
from datetime import UTC, datetime
from functools import partial

from aiohttp import web

from grantry.gateway import metrics
from grantry.gateway.admission import Admission
from grantry.gateway.apis.base import Api, reported_usage
from grantry.gateway.apis.chat import CHAT
from grantry.gateway.apis.messages import MESSAGES
from grantry.gateway.apis.responses import RESPONSES
from grantry.gateway.app_keys import POOL
from grantry.gateway.auth import CALLER, caller, presented_digest
from grantry.gateway.bodies import Body, Memory
from grantry.gateway.books import Hold
from grantry.gateway.errors import RefusalError, not_sent
from grantry.gateway.providers import Provider
from grantry.gateway.questions import LEAST_OUTPUT, Question, parse
from grantry.gateway.quotas import TranscriptQuotas
from grantry.gateway.relay import Relay
from grantry.gateway.throttle import REQUEST_SECONDS, Throttle
from grantry.gateway.tracing import Tracer
from grantry.gateway.transcribing import Transcriber
from grantry.money.amounts import dollars
from grantry.protocol.doors import Scope
from grantry.protocol.json import Json
from grantry.store.tokens import Caller
from grantry.store.transcripts import size_of

SPENDERS: tuple[Scope, ...] = ("deliberation", "sandbox", "agent", "inspector")
PAID_PATHS = {f"/v1/{api.path}": api for api in (CHAT, RESPONSES, MESSAGES)}
_REMEMBERED_CALLERS = 20_000


class Models:
    def __init__(
        self,
        providers: dict[str, Provider],
        admission: Admission,
        transcriber: Transcriber,
        tracer: Tracer | None = None,
    ) -> None:
        self._providers, self._admission, self._transcriber = providers, admission, transcriber
        self._memory, self._quotas, self._tracer = Memory(), TranscriptQuotas(), tracer
        self._callers: dict[bytes, Caller] = {}
        self._parsing = Throttle()

    def routes(self) -> list[web.RouteDef]:
        return [
            *(web.post(path, partial(self._call, api)) for path, api in PAID_PATHS.items()),
            web.post("/v1/messages/count_tokens", partial(self._count, MESSAGES)),
            web.post("/v1/responses/input_tokens", partial(self._count, RESPONSES)),
            web.get("/v1/models", self._list),
            web.get("/v1/models/{name:.+}", self._describe),
        ]

    async def _remember_caller(self, request: web.Request) -> Caller:
        """Saves later calls a query. It may go stale, but each hold checks the token again."""
        who = await caller(request, *SPENDERS)
        if len(self._callers) >= _REMEMBERED_CALLERS:
            self._callers.clear()
        self._callers[who.digest] = who
        return who

    async def _read(self, api: Api, request: web.Request, who: Caller, body: Body) -> Question:
        """Parsing holds up the whole replica, and what a body takes to parse says nothing of its cost."""
        content = await body.read(request)
        if who.scope == "sandbox" and self._parsing.is_overdrawn(who.purse_id):
            await self._parsing.wait(who.purse_id, request)
            if request.transport is None:
                raise not_sent()
        began = time.monotonic()
        try:
            return parse(api, content, self._transcriber.prefixes(who.purse_id, api))
        finally:
            if (seconds := time.monotonic() - began) > REQUEST_SECONDS and who.scope == "sandbox":
                self._parsing.charge(who.purse_id, seconds)

    def _provider(self, who: Caller, asked: str | None = None) -> Provider:
        if (provider := self._providers.get(who.model or "")) is None:
            raise RefusalError(404, "model_not_found", f"the chart has no model {who.model}", param="model")
        if asked is not None and asked not in (provider.name, provider.model.model):
            names = " or ".join(dict.fromkeys((provider.name, provider.model.model)))
            message = f"model cannot be {asked[:100]!r}: this token may call only {names}"
            raise RefusalError(404, "model_not_found", message, param="model")
        provider.refresh()
        return provider

    async def _call(self, api: Api, request: web.Request) -> web.StreamResponse:
        who = self._callers.get(presented_digest(request)) or await self._remember_caller(request)
        request[CALLER] = who
        if self._quotas.needs_check(who.purse_id):
            await self._quotas.check(request.app[POOL], who)
        with Body(self._memory, who.purse_id) as body:
            return await self._pay_and_relay(request, who, await self._read(api, request, who, body))

    async def _pay_and_relay(
        self, request: web.Request, who: Caller, question: Question
    ) -> web.StreamResponse:
        provider = self._provider(who, question.options.get("model"))
        model, tariff = provider.model, provider.tariff
        quote, wanted = question.quote(model, tariff), question.wanted_output(model, tariff)
        least, most = quote.cost(min(wanted, LEAST_OUTPUT)), quote.cost(wanted)
        async with self._admission.paid(request, who, "model", least, most, provider.turns) as hold:
            relay, began = Relay(request, provider, question), time.time()
            output = quote.affordable_output(hold.amount, wanted)
            try:
                return await relay.run(
                    question.api.path, question.body(model, provider.vendor, who.purse_id, output)
                )
            finally:
                if not relay.billable:
                    hold.cost = 0
                elif usage := reported_usage(question.api, relay.answer):
                    hold.cost = tariff.cost(usage)
                    hold.detail = {"model": provider.name, **usage._asdict()}
                else:
                    hold.detail = {"model": provider.name, "reason": "the provider reported no usage"}
                self._note(relay, hold, began)
                if self._tracer:
                    self._tracer.model_called(who, relay, hold, began)

    def _note(self, relay: Relay, hold: Hold, began: float) -> None:
        outcome = "estimated" if hold.cost is None else "billed" if relay.billable else "free"
        metrics.calls(relay.provider.name, outcome).observe(time.time() - began)
        if relay.billable:
            metrics.spent(relay.provider.name).inc(dollars(hold.charge))
            at = datetime.fromtimestamp(began, UTC)
            hold.entry, hold.links = self._transcriber.transcribe(
                relay.question, hold.purse_id, hold.id, at, relay.answer, relay.complete
            )
            self._quotas.add(hold.purse_id, size_of(hold.entry, hold.links))

    async def _count(self, api: Api, request: web.Request) -> web.StreamResponse:
        """Providers count tokens for nothing, so there is no hold."""
        who = await caller(request, *SPENDERS)
        with Body(self._memory, who.purse_id) as body:
            question = await self._read(api, request, who, body)
            provider = self._provider(who, question.options.get("model"))
            sent = question.body(provider.model, provider.vendor, who.purse_id, None)
            return await Relay(request, provider, question).run(request.path.removeprefix("/v1/"), sent)

    async def _list(self, request: web.Request) -> web.Response:
        provider = self._provider(await caller(request, *SPENDERS))
        names = list(dict.fromkeys((provider.name, provider.model.model)))
        page = {"object": "list", "has_more": False, "first_id": names[0], "last_id": names[-1]}
        return web.json_response(page | {"data": [_description(name, provider) for name in names]})

    async def _describe(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        return web.json_response(_description(name, self._provider(await caller(request, *SPENDERS), name)))


def _description(name: str, provider: Provider) -> Json:
    """OpenAI's fields, then Anthropic's."""
    return {"id": name, "object": "model", "created": 0, "owned_by": "grantry"} | {
        "type": "model",
        "display_name": name,
        "created_at": "1970-01-01T00:00:00Z",
        "max_input_tokens": provider.tariff.context_window,
        "max_tokens": provider.model.max_output_tokens,
    }
