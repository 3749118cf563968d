"""A run's record, transcript, outcomes and kept files."""

from aiohttp import web

from grantry.clerk.access import POOL, account
from grantry.clerk.answers import RefusalError, answer, query
from grantry.protocol.dossier import (
    BACKGROUND_PATH,
    CALLS_PATH,
    ENTRIES_PATH,
    KEPT_PATH,
    PROGRESS_PATH,
    After,
)
from grantry.protocol.record import RecordPage
from grantry.protocol.transcript import TranscriptPage
from grantry.store import dossiers, records

routes = web.RouteTableDef()


@routes.get(PROGRESS_PATH)
async def progress(request: web.Request) -> web.Response:
    run = await account(request, "run")
    return answer(await dossiers.progress(request.app[POOL], run.id))


@routes.get(BACKGROUND_PATH)
async def background(request: web.Request) -> web.Response:
    run = await account(request, "run")
    return answer(await dossiers.background(request.app[POOL], run.id))


@routes.get(ENTRIES_PATH)
async def entries(request: web.Request) -> web.Response:
    run, asked = await account(request, "run"), query(request, After)
    return answer(RecordPage(entries=await records.read(request.app[POOL], run.id, asked.after)))


@routes.get(CALLS_PATH)
async def calls(request: web.Request) -> web.Response:
    run, asked = await account(request, "run"), query(request, After)
    return answer(TranscriptPage(calls=await dossiers.calls(request.app[POOL], run.id, asked.after)))


@routes.get(KEPT_PATH)
async def kept_files(request: web.Request) -> web.Response:
    run = await account(request, "run")
    if archive := await dossiers.kept_archive(request.app[POOL], run.id):
        return web.Response(body=archive, content_type="application/gzip")
    raise RefusalError(404, f"No files of the run {run.name} have been kept.")
