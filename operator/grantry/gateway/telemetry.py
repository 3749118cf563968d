"""Takes the runs' reports on their GPUs."""

from aiohttp import web

from grantry.gateway.auth import POOL, caller
from grantry.gateway.payloads import message_in
from grantry.protocol.telemetry import GPUS_PATH, MAX_REPORT_BYTES, GpuReport
from grantry.store import readings

routes = web.RouteTableDef()


@routes.post(GPUS_PATH)
async def report_gpus(request: web.Request) -> web.Response:
    agent = await caller(request, "agent")
    assert agent.attempt_id
    report = await message_in(request, GpuReport, MAX_REPORT_BYTES)
    await readings.note_gpus(request.app[POOL], agent.attempt_id, report.utilization)
    return web.Response(status=204)
