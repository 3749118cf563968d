"""A city's whole library, published or not."""

from aiohttp import web

from grantry.clerk.access import POOL, account
from grantry.clerk.answers import RefusalError, answer, query
from grantry.protocol.library import CITY_CODE_PATH, CITY_PAPER_PATH, CITY_PAPERS_PATH, PapersQuery
from grantry.store import library

routes = web.RouteTableDef()


async def _mayor(request: web.Request) -> library.Viewer:
    return library.Viewer((await account(request, "city")).id, mayor=True)


def _missing(request: web.Request, what: str) -> RefusalError:
    city, name = request.match_info["city"], request.match_info["name"][:300]
    return RefusalError(404, f"The library of {city} has no {what} {name}. A run enters it when it ends.")


@routes.get(CITY_PAPERS_PATH)
async def papers(request: web.Request) -> web.Response:
    return answer(await library.shelf(request.app[POOL], await _mayor(request), query(request, PapersQuery)))


@routes.get(CITY_PAPER_PATH)
async def paper(request: web.Request) -> web.Response:
    if article := await library.read(request.app[POOL], await _mayor(request), request.match_info["name"]):
        return answer(article)
    raise _missing(request, "paper")


@routes.get(CITY_CODE_PATH)
async def code(request: web.Request) -> web.Response:
    if archive := await library.code(request.app[POOL], await _mayor(request), request.match_info["name"]):
        return web.Response(body=archive, content_type="application/gzip")
    raise _missing(request, "files of")
