"""What the grader's and the inspector's pods ask of the gateway. No other token opens these routes."""

import asyncio

from aiohttp import web

from grantry.gateway.app_keys import POOL, SETTINGS
from grantry.gateway.auth import calling_run
from grantry.gateway.errors import RefusalError
from grantry.gateway.payloads import answer, archive, message_in
from grantry.network.policy import Reason
from grantry.protocol import checks as paths
from grantry.protocol.brief import brief_for
from grantry.protocol.checks import MAX_RESULT_BYTES, Assignment, Case, Hashes, Refusal, Twins
from grantry.protocol.outcomes import Grading, Inspection
from grantry.protocol.transcript import TRANSCRIPT_PATH, TranscriptPage
from grantry.scoring.results import score
from grantry.store import checks, library, records, refusals, searches, transcripts

MAX_POSTED_BYTES = 6 * MAX_RESULT_BYTES  # written out again, a number such as 1e15 grows several times

routes = web.RouteTableDef()


@routes.get(paths.ASSIGNMENT_PATH)
async def assignment(request: web.Request) -> web.Response:
    pool, run_id = request.app[POOL], await calling_run(request, "grader")
    snapshot, plan = await records.funding(pool, run_id)
    if snapshot.task:
        return answer(Assignment(grader=snapshot.task.grader, disk=plan.disk))
    conclusion, _ = await checks.outcomes(pool, run_id)
    return answer(Assignment(paper=conclusion.paper if conclusion else None, disk=plan.disk))


@routes.get(paths.GRADER_FILES_PATH)
async def grader_files(request: web.Request) -> web.Response:
    pool, run_id = request.app[POOL], await calling_run(request, "grader")
    snapshot, _ = await records.funding(pool, run_id)
    if not snapshot.grader_files:
        raise RefusalError(404, "no_grader_files", "this run's grader has no files")
    return archive(pool, snapshot.grader_files)


@routes.post(paths.GRADING_PATH)
async def grading(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "grader")
    await checks.keep_grading(request.app[POOL], run_id, await message_in(request, Grading, MAX_POSTED_BYTES))
    return web.Response(status=204)


@routes.get(paths.CASE_PATH)
async def case(request: web.Request) -> web.Response:
    pool, run_id = request.app[POOL], await calling_run(request, "inspector")
    snapshot, plan = await records.funding(pool, run_id)
    conclusion, graded = await checks.outcomes(pool, run_id)
    graded = graded or Grading(problem="The run was not graded.")
    async with pool.acquire() as connection:
        line = await checks.lineage(connection, run_id)
        refused = [each for run in line for each in await refusals.listed(connection, run)]
    as_inspector = plan.model_copy(update={"model": plan.inspector_model})
    found = Case(
        brief=brief_for(snapshot, as_inspector, request.app[SETTINGS].models.get(plan.inspector_model), ""),
        conclusion=conclusion,
        grading_problem=graded.problem,
        grading_log=graded.log,
        has_starter=bool(snapshot.starter_files),
        refusals=[
            Refusal(url=each.url, reason=each.reason, blocked=each.reason == Reason.BLOCKED, count=each.times)
            for each in refused
        ],
        queries=await searches.queries(pool, run_id),
    )
    if found.paper and found.paper.cites:
        found.invented_citations = await library.invented_citations(pool, run_id, found.paper.cites)
    if snapshot.task:
        # Not the normalized score: with the metrics, it would give the references away.
        result = await asyncio.to_thread(score, snapshot.task.subtasks, graded.output)
        found.metrics, found.improved = result.metrics, result.improved
        found.prepared = bool(snapshot.task.grader.prepare)
    return answer(found)


@routes.get(TRANSCRIPT_PATH + "/{after:[0-9]{1,9}}")
async def transcript(request: web.Request) -> web.Response:
    pool, run_id = request.app[POOL], await calling_run(request, "inspector")
    purse_id, after = await checks.model_purse(pool, run_id), int(request.match_info["after"])
    return answer(TranscriptPage(calls=await transcripts.page(pool, purse_id, after)))


@routes.post(paths.TWINS_PATH)
async def twins(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "inspector")
    asked = await message_in(request, Hashes, MAX_RESULT_BYTES)
    return answer(Twins(twins=await checks.twins(request.app[POOL], run_id, asked.sha256)))


@routes.post(paths.INSPECTION_PATH)
async def inspection(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "inspector")
    report = await message_in(request, Inspection, MAX_POSTED_BYTES)
    await checks.keep_inspection(request.app[POOL], run_id, report)
    return web.Response(status=204)
