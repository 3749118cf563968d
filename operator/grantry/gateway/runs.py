"""The routes of a run's agent container: its brief, starter files, record, GPU reports and conclusion."""

import asyncio
from contextlib import suppress
from pathlib import Path

from aiohttp import web

from grantry.gateway.app_keys import POOL, SETTINGS
from grantry.gateway.auth import caller, calling_run
from grantry.gateway.errors import RefusalError
from grantry.gateway.payloads import answer, archive, message_in
from grantry.gateway.tracing import TRACER
from grantry.money.tariffs import UnpricedModelError, tariff_for
from grantry.protocol.brief import (
    ALLOWANCE_PATH,
    BRIEF_PATH,
    CONCLUSION_PATH,
    STARTER_PATH,
    brief_for,
)
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.record import INHERIT_PATH, MAX_ENTRY_BYTES, RECORD_PATH, Entry, RecordPage
from grantry.protocol.search import configured
from grantry.protocol.telemetry import GPUS_PATH, MAX_REPORT_BYTES, GpuReport
from grantry.store import readings, records

PROXY_CERTIFICATE = Path("/etc/grantry/ca/tls.crt")

routes = web.RouteTableDef()


def _proxy_certificate() -> str:
    with suppress(FileNotFoundError):  # an installation without the proxy has none
        return PROXY_CERTIFICATE.read_text()
    return ""


@routes.get(BRIEF_PATH)
async def brief(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "agent")
    snapshot, plan = await records.funding(request.app[POOL], run_id)
    model = request.app[SETTINGS].models.get(plan.model)
    told = brief_for(snapshot, plan, model, await asyncio.to_thread(_proxy_certificate))
    if model:
        with suppress(UnpricedModelError):  # the first model call says so
            told.tariff = tariff_for(model)
            # The price list knows the windows that the chart omits.
            told.context_window = told.tariff.context_window
    if told.network != "None":
        told.searches = list(configured(request.app[SETTINGS].search))
    return answer(told)


@routes.get(STARTER_PATH)
async def starter_files(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "agent", "inspector")
    snapshot, _ = await records.funding(request.app[POOL], run_id)
    if not snapshot.starter_files:
        raise RefusalError(404, "no_starter_files", "this run's task has no files")
    return archive(request.app[POOL], snapshot.starter_files)


@routes.get(ALLOWANCE_PATH)
async def allowance(request: web.Request) -> web.Response:
    agent = await caller(request, "agent", "inspector")
    assert agent.attempt_id
    return answer(await records.left(request.app[POOL], agent.purse_id, agent.attempt_id))


@routes.post(INHERIT_PATH)
async def inherit(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "agent")
    _, plan = await records.funding(request.app[POOL], run_id)
    if plan.resume_from is not None:
        await records.inherit(request.app[POOL], run_id, plan.resume_from)
    return web.Response(status=204)


@routes.post(RECORD_PATH)
async def append(request: web.Request) -> web.Response:
    agent = await caller(request, "agent")
    assert agent.run_id and agent.attempt_id
    entry = await message_in(request, Entry, MAX_ENTRY_BYTES)
    try:
        await records.append(request.app[POOL], agent.run_id, agent.attempt_id, entry)
    except records.OutOfOrderError as error:
        raise RefusalError(409, "out_of_order", str(error)) from None
    except records.RecordFullError as error:
        raise RefusalError(413, "record_full", str(error)) from None
    if tracer := request.app.get(TRACER):
        tracer.tool_used(agent, entry)
    return web.Response(status=204)


def _count(request: web.Request, name: str, default: int) -> int:
    text = request.query.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) <= 10):
        raise RefusalError(400, "bad_message", f"`{name}` must be a whole number")
    return int(text)


@routes.get(RECORD_PATH)
async def read(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "agent", "grader", "inspector")
    after, limit = _count(request, "after", 0), _count(request, "limit", records.PAGE_ENTRIES)
    return answer(RecordPage(entries=await records.read(request.app[POOL], run_id, after, limit)))


@routes.post(CONCLUSION_PATH)
async def conclude(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "agent")
    conclusion = await message_in(request, Conclusion, MAX_ENTRY_BYTES)
    await records.conclude(request.app[POOL], run_id, conclusion)
    return web.Response(status=204)


@routes.post(GPUS_PATH)
async def report_gpus(request: web.Request) -> web.Response:
    agent = await caller(request, "agent")
    assert agent.attempt_id
    report = await message_in(request, GpuReport, MAX_REPORT_BYTES)
    await readings.note_gpus(request.app[POOL], agent.attempt_id, report.utilization)
    return web.Response(status=204)
