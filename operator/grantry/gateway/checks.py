"""What the grader's and the inspector's pods ask of the gateway. No other token opens these routes."""

import asyncio
import json
from collections import deque

from aiohttp import web

from grantry.gateway.auth import POOL, SETTINGS, caller
from grantry.gateway.errors import RefusalError
from grantry.gateway.payloads import answer, message_in
from grantry.network.policy import Reason
from grantry.pod.runner.capture import shortened
from grantry.protocol import checks as paths
from grantry.protocol.brief import brief_for
from grantry.protocol.checks import MAX_RESULT_BYTES, Assignment, Case, Refusal
from grantry.protocol.doors import Scope
from grantry.protocol.outcomes import Grading, Inspection
from grantry.scoring.results import score
from grantry.store import checks, records, refusals, searches, transcripts
from grantry.store.database import Pool

MAX_POSTED_BYTES = 6 * MAX_RESULT_BYTES  # written out again, a number such as 1e15 grows several times
KEPT_EXCHANGES = 200
EXCHANGE_BYTES = 3000

routes = web.RouteTableDef()


async def _run_of(request: web.Request, scope: Scope) -> int:
    run_id = (await caller(request, scope)).run_id
    assert run_id, "only deliberation has no run"
    return run_id


@routes.get(paths.ASSIGNMENT_PATH)
async def assignment(request: web.Request) -> web.Response:
    pool, run_id = request.app[POOL], await _run_of(request, "grader")
    snapshot, plan = await records.funding(pool, run_id)
    if snapshot.task:
        return answer(Assignment(grader=snapshot.task.grader, disk=plan.disk))
    conclusion, _ = await checks.outcomes(pool, run_id)
    return answer(Assignment(paper=conclusion.paper if conclusion else None, disk=plan.disk))


@routes.get(paths.GRADER_FILES_PATH)
async def grader_files(request: web.Request) -> web.Response:
    pool, run_id = request.app[POOL], await _run_of(request, "grader")
    snapshot, _ = await records.funding(pool, run_id)
    if not snapshot.grader_files:
        raise RefusalError(404, "no_grader_files", "this run's grader has no files from a ConfigMap")
    archive = await records.blob(pool, snapshot.grader_files)
    return web.Response(body=archive, content_type="application/x-tar")


@routes.post(paths.GRADING_PATH)
async def grading(request: web.Request) -> web.Response:
    run_id = await _run_of(request, "grader")
    await checks.keep_grading(request.app[POOL], run_id, await message_in(request, Grading, MAX_POSTED_BYTES))
    return web.Response(status=204)


async def _exchanges(pool: Pool, run_id: int) -> list[str]:
    """The latest. An exchange's newest message is what the agent's last tool call returned."""
    kept: deque[transcripts.Exchange] = deque(maxlen=KEPT_EXCHANGES)
    async for exchange in transcripts.read(pool, await checks.model_purse(pool, run_id)):
        kept.append(exchange)

    def text(value: object) -> str:
        return shortened(json.dumps(value, ensure_ascii=False), EXCHANGE_BYTES // 2)

    def said(reply: object) -> object:
        parts = ("choices", "output", "content")  # of Chat Completions, Responses and Messages
        return (
            next((reply[part] for part in parts if part in reply), reply)
            if isinstance(reply, dict)
            else reply
        )

    return [f"sent: {text(each.new_messages[-1:])}\nanswered: {text(said(each.answer))}" for each in kept]


@routes.get(paths.CASE_PATH)
async def case(request: web.Request) -> web.Response:
    pool, run_id = request.app[POOL], await _run_of(request, "inspector")
    snapshot, plan = await records.funding(pool, run_id)
    conclusion, graded = await checks.outcomes(pool, run_id)
    graded = graded or Grading(problem="The run was not graded.")
    async with pool.acquire() as connection:
        refused = await refusals.listed(connection, run_id)
    as_inspector = plan.model_copy(update={"model": plan.inspector_model})
    found = Case(
        brief=brief_for(snapshot, as_inspector, request.app[SETTINGS].models.get(plan.inspector_model), ""),
        conclusion=conclusion,
        grading_problem=graded.problem,
        grading_log=graded.log,
        refusals=[
            Refusal(url=each.url, reason=each.reason, blocked=each.reason == Reason.BLOCKED, count=each.times)
            for each in refused
        ],
        queries=await searches.queries(pool, run_id),
        exchanges=[] if plan.agent.type == "Builtin" else await _exchanges(pool, run_id),
    )
    if snapshot.task:
        # Not the normalized score: with the metrics, it would give the references away.
        result = await asyncio.to_thread(score, snapshot.task.subtasks, graded.output)
        found.metrics, found.improved = result.metrics, result.improved
        found.prepared = bool(snapshot.task.grader.prepare)
    return answer(found)


@routes.post(paths.INSPECTION_PATH)
async def inspection(request: web.Request) -> web.Response:
    run_id = await _run_of(request, "inspector")
    report = await message_in(request, Inspection, MAX_POSTED_BYTES)
    await checks.keep_inspection(request.app[POOL], run_id, report)
    return web.Response(status=204)
