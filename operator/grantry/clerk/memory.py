"""Investigators' records and knowledge bases, and conferences."""

from aiohttp import web

from grantry.clerk.access import POOL, account
from grantry.clerk.answers import RefusalError, answer, query
from grantry.protocol.memory import CONFERENCES_PATH, MEMORY_PATH, PROCEEDINGS_PATH, Page
from grantry.society.awards import Applicant
from grantry.store import conferences, memory

routes = web.RouteTableDef()


@routes.get(MEMORY_PATH)
async def recall(request: web.Request) -> web.Response:
    city, named = await account(request, "city"), request.match_info
    who = Applicant(named["lab"], named["investigator"])
    return answer(await memory.recall(request.app[POOL], city.id, who, query(request, Page)))


@routes.get(CONFERENCES_PATH)
async def listed(request: web.Request) -> web.Response:
    city = await account(request, "city")
    return answer(await conferences.listed(request.app[POOL], city.id, query(request, Page)))


@routes.get(PROCEEDINGS_PATH.format(city="{city}", number="{number:[0-9]{1,9}}"))
async def proceedings(request: web.Request) -> web.Response:
    city, number = await account(request, "city"), int(request.match_info["number"])
    if not (found := await conferences.proceedings(request.app[POOL], city.id, number, query(request, Page))):
        raise RefusalError(404, f"The city {city.name} has had no conference {number}.")
    return answer(found)
