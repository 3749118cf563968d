"""The figures of a city's report, or of one call's."""

from aiohttp import web

from grantry.clerk.access import POOL, account, namespace
from grantry.clerk.answers import RefusalError, answer, query
from grantry.protocol.report import REPORT_PATH, ReportQuery
from grantry.store import ledger
from grantry.store.report import report

routes = web.RouteTableDef()


@routes.get(REPORT_PATH)
async def figures(request: web.Request) -> web.Response:
    pool, city, call = request.app[POOL], await account(request, "city"), None
    if name := query(request, ReportQuery).call:
        call = await ledger.find(pool, namespace(request), "call", name)
        if not call or call.city_id != city.id:
            raise RefusalError(404, f"The city {city.name} has opened no call {name[:253]}.")
    return answer(await report(pool, city, call))
