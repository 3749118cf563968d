"""A city's accounts and journal."""

from aiohttp import web

from grantry.clerk.access import POOL, account
from grantry.clerk.answers import answer, query
from grantry.protocol.statements import JOURNAL_PATH, STATEMENT_PATH, JournalQuery, StatementQuery
from grantry.store import statements

routes = web.RouteTableDef()


@routes.get(STATEMENT_PATH)
async def statement(request: web.Request) -> web.Response:
    city, asked = await account(request, "city"), query(request, StatementQuery)
    return answer(await statements.statement(request.app[POOL], city, asked.depth))


@routes.get(JOURNAL_PATH)
async def journal(request: web.Request) -> web.Response:
    city, after = await account(request, "city"), query(request, JournalQuery)
    return answer(await statements.journal(request.app[POOL], city, after))
