"""What a run's own containers ask of the gateway: the brief, starter files, record and conclusion."""

import asyncio
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from grantry.api.settings import ModelSettings
from grantry.gateway.auth import POOL, SETTINGS, caller
from grantry.gateway.errors import RefusalError
from grantry.gateway.payloads import answer, message_in
from grantry.money.tariffs import UnpricedModelError, tariff_for
from grantry.protocol.brief import (
    ALLOWANCE_PATH,
    BRIEF_PATH,
    CONCLUSION_PATH,
    STARTER_PATH,
    Allowance,
    brief_for,
)
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.record import MAX_ENTRY_BYTES, RECORD_PATH, Entry, RecordPage
from grantry.protocol.search import configured
from grantry.store import records

PROXY_CERTIFICATE = Path("/etc/grantry/ca/tls.crt")

routes = web.RouteTableDef()


def _with_listed_window(model: ModelSettings | None) -> ModelSettings | None:
    """The price list knows the context windows that the chart leaves out."""
    try:
        return model and model.model_copy(update={"context_window": tariff_for(model).context_window})
    except UnpricedModelError:  # the first model call says so
        return model


def _proxy_certificate() -> str:
    with suppress(FileNotFoundError):  # an installation without the proxy has none
        return PROXY_CERTIFICATE.read_text()
    return ""


@routes.get(BRIEF_PATH)
async def brief(request: web.Request) -> web.Response:
    agent = await caller(request, "agent")
    assert agent.run_id
    snapshot, plan = await records.funding(request.app[POOL], agent.run_id)
    model = _with_listed_window(request.app[SETTINGS].models.get(plan.model))
    told = brief_for(snapshot, plan, model, await asyncio.to_thread(_proxy_certificate))
    if told.network != "None":
        told.searches = list(configured(request.app[SETTINGS].search))
    return answer(told)


@routes.get(STARTER_PATH)
async def starter_files(request: web.Request) -> web.Response:
    agent = await caller(request, "agent")
    assert agent.run_id
    snapshot, _ = await records.funding(request.app[POOL], agent.run_id)
    if not snapshot.starter_files:
        raise RefusalError(404, "no_starter_files", "this run's task has no files from a ConfigMap")
    archive = await records.blob(request.app[POOL], snapshot.starter_files)
    return web.Response(body=archive, content_type="application/x-tar")


@routes.get(ALLOWANCE_PATH)
async def allowance(request: web.Request) -> web.Response:
    agent = await caller(request, "agent")
    assert agent.attempt_id
    credit, seconds = await records.left(request.app[POOL], agent.purse_id, agent.attempt_id)
    return answer(Allowance(credit=credit, pod_seconds=seconds))


@routes.post(RECORD_PATH)
async def append(request: web.Request) -> web.Response:
    agent = await caller(request, "agent")
    assert agent.run_id and agent.attempt_id
    try:
        await records.append(
            request.app[POOL],
            agent.run_id,
            agent.attempt_id,
            await message_in(request, Entry, MAX_ENTRY_BYTES),
        )
    except records.OutOfOrderError as error:
        raise RefusalError(409, "out_of_order", str(error)) from None
    except records.RecordFullError as error:
        raise RefusalError(413, "record_full", str(error)) from None
    return web.Response(status=204)


@routes.get(RECORD_PATH)
async def read(request: web.Request) -> web.Response:
    reader = await caller(request, "agent", "grader", "inspector")
    assert reader.run_id
    after = request.query.get("after", "0")
    if not (after.isascii() and after.isdigit() and len(after) <= 10):
        raise RefusalError(400, "bad_message", "`after` must be the number of an entry, or 0")
    return answer(RecordPage(entries=await records.read(request.app[POOL], reader.run_id, int(after))))


@routes.post(CONCLUSION_PATH)
async def conclude(request: web.Request) -> web.Response:
    agent = await caller(request, "agent")
    assert agent.run_id
    await records.conclude(
        request.app[POOL], agent.run_id, await message_in(request, Conclusion, MAX_ENTRY_BYTES)
    )
    return web.Response(status=204)
