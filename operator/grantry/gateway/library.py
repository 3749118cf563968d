"""The city's library, as far as a run's lab may see it; and the files that a run leaves there."""

from aiohttp import web
from pydantic import ValidationError

from grantry.gateway.app_keys import POOL
from grantry.gateway.auth import calling_run
from grantry.gateway.errors import RefusalError
from grantry.gateway.lanes import lanes
from grantry.gateway.payloads import answer, message_in
from grantry.protocol import library as paths
from grantry.protocol.library import MAX_KEPT_BYTES, KeptFiles, PapersQuery
from grantry.protocol.validation import describe
from grantry.store import library

routes = web.RouteTableDef()
_reading = lanes(2)  # an answer can have 8 MiB


async def _viewer(request: web.Request) -> library.Viewer:
    run_id = await calling_run(request, "agent", "sandbox")
    if viewer := await library.viewer_of(request.app[POOL], run_id):
        return viewer
    raise RefusalError(403, "no_library", "a benchmark's runs do not read the library")


def _missing(what: str, name: str) -> RefusalError:
    return RefusalError(
        404, "not_in_library", f"the library has no {what} {name[:300]} that this lab can read"
    )


@routes.get(paths.SEARCH_PATH)
@_reading
async def search(request: web.Request) -> web.Response:
    viewer = await _viewer(request)
    try:
        asked = PapersQuery.model_validate(dict(request.query))
    except ValidationError as error:
        raise RefusalError(400, "bad_message", describe(error)) from None
    return answer(await library.shelf(request.app[POOL], viewer, asked))


@routes.get(paths.PAPER_PATH)
@_reading
async def paper(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    if article := await library.read(request.app[POOL], await _viewer(request), name):
        return answer(article)
    raise _missing("paper", name)


@routes.get(paths.CODE_PATH)
@_reading
async def code(request: web.Request) -> web.Response:
    name = request.match_info["name"]
    if archive := await library.code(request.app[POOL], await _viewer(request), name):
        return web.Response(body=archive, content_type="application/gzip")
    raise _missing("code of", name)


@routes.post(paths.KEPT_FILES_PATH)
async def keep(request: web.Request) -> web.Response:
    run_id = await calling_run(request, "grader")
    kept = await message_in(request, KeptFiles, 3 * MAX_KEPT_BYTES)  # in base64, with its inventory
    await library.keep_files(request.app[POOL], run_id, kept)
    return web.Response(status=204)
