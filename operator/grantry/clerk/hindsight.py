"""A call's last rescoring and its outcome, and a city's measures."""

import asyncio

from aiohttp import web

from grantry.clerk.access import POOL, account
from grantry.clerk.answers import RefusalError, answer
from grantry.protocol.measures import MEASURES_PATH, OUTCOME_PATH
from grantry.protocol.rescoring import RESCORING_PATH
from grantry.society.measures import city_measures
from grantry.store import hindsight

routes = web.RouteTableDef()


@routes.get(RESCORING_PATH)
async def rescoring(request: web.Request) -> web.Response:
    call = await account(request, "call")
    if not (found := await hindsight.rescoring(request.app[POOL], call.id)):
        raise RefusalError(404, f"The call {call.name} has not been rescored.")
    return answer(found)


@routes.get(OUTCOME_PATH)
async def outcome(request: web.Request) -> web.Response:
    call = await account(request, "call")
    if not (found := await hindsight.outcomes(request.app[POOL], call.city_id, call.id)):
        raise RefusalError(404, f"The call {call.name} has made no award yet.")
    return answer(found[0])


@routes.get(MEASURES_PATH)
async def measures(request: web.Request) -> web.Response:
    city = await account(request, "city")
    outcomes = await hindsight.outcomes(request.app[POOL], city.id)
    return answer(await asyncio.to_thread(city_measures, outcomes))
