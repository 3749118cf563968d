"""The search routes: record the query, hold its price, ask the service, and show what the run may see."""

import asyncio
from functools import partial
from itertools import islice

from aiohttp import web

from grantry.gateway.admission import ADMISSION
from grantry.gateway.app_keys import POOL, SEARCH_KEYS, SETTINGS
from grantry.gateway.auth import caller
from grantry.gateway.errors import RefusalError
from grantry.gateway.lanes import lanes
from grantry.gateway.payloads import answer, message_in
from grantry.gateway.search import client
from grantry.gateway.search.filtering import ResultFilter
from grantry.gateway.search.services import SERVICES
from grantry.money.amounts import micros
from grantry.protocol.search import SEARCH_PATH, Hits, PagedQuery, RuledQuery, SearchKind, configured
from grantry.store import records, searches
from grantry.store.tokens import Caller

MAX_QUERY_BYTES = 16 * 2**10
_MAX_RULED_BYTES = 8 * 2**20  # four full lists of rules


async def _asked(request: web.Request, who: Caller) -> tuple[PagedQuery, ResultFilter]:
    if who.run_id is None:  # deliberation, whose tokens never leave the controller
        ruled = await message_in(request, RuledQuery, _MAX_RULED_BYTES)
        return ruled, await asyncio.to_thread(ResultFilter, ruled.city, ruled.task)
    asked = await message_in(request, PagedQuery, MAX_QUERY_BYTES)
    snapshot, _ = await records.funding(request.app[POOL], who.run_id)
    task = snapshot.task.network if snapshot.task else None
    return asked, await asyncio.to_thread(ResultFilter, snapshot.network, task)


async def search(kind: SearchKind, request: web.Request) -> web.Response:
    pool, who = request.app[POOL], await caller(request, "agent", "sandbox", "deliberation")
    service, settings = SERVICES[kind], configured(request.app[SETTINGS].search).get(kind)
    if settings is None:
        raise RefusalError(
            404, "search_off", f"there is no {kind} search: set search.{service.name} in the chart"
        )
    asked, result_filter = await _asked(request, who)
    if kind == "web" and asked.page > 1:
        raise RefusalError(400, "bad_message", "page: web search has only one page", param="page")
    if result_filter.policy.access == "None":
        raise RefusalError(403, "search_off", "this run has no network access, so it cannot search")

    search_id = await searches.begin(pool, who.run_id, kind, asked.query) if who.run_id else None
    if who.run_id and search_id is None:
        raise RefusalError(403, "search_limit", f"a run may search at most {searches.MOST_PER_RUN:,} times")
    price = micros(settings.price)
    async with request.app[ADMISSION].paid(request, who, "search", price, price) as hold:
        hold.detail = {"service": service.name}
        keys = request.app[SEARCH_KEYS]
        reply = await client.ask(service, settings, keys, asked.query, result_filter.before, hold)

    # Pages count what is left after filtering, so that what was withheld leaves no gap.
    visible = (found.hit for found in reply.found if result_filter.passes(found))
    page = islice(visible, (asked.page - 1) * service.page_size, asked.page * service.page_size)
    hits = await asyncio.to_thread(lambda: Hits(results=list(page)))
    if search_id:
        await searches.finish(pool, search_id, [hit.url for hit in hits.results])
    return answer(hits)


routes = web.RouteTableDef()
_searching = lanes(16)  # each holds the run's whole task and rules
for _kind in SERVICES:
    routes.post(f"{SEARCH_PATH}/{_kind}")(_searching(partial(search, _kind)))
