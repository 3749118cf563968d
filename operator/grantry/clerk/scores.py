"""The figures of a scoreboard, and a run's grading."""

from aiohttp import web

from grantry.clerk.access import POOL, account, namespace
from grantry.clerk.answers import RefusalError, answer
from grantry.protocol.scores import GRADING_PATH, MAX_GRANTS, TALLIES_PATH
from grantry.store import scores

routes = web.RouteTableDef()


@routes.get(TALLIES_PATH)
async def tallies(request: web.Request) -> web.Response:
    if len(grants := request.query.getall("grant", list[str]())) > MAX_GRANTS:
        raise RefusalError(400, f"Ask about at most {MAX_GRANTS} grants at a time.")
    return answer(await scores.tallies(request.app[POOL], namespace(request), grants))


@routes.get(GRADING_PATH)
async def grading(request: web.Request) -> web.Response:
    run = await account(request, "run")
    if not (found := await scores.grading(request.app[POOL], run.id)):
        raise RefusalError(404, f"The run {run.name} has not been graded.")
    return answer(found)
