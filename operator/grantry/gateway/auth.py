"""Tells who is calling."""

import asyncio
from weakref import WeakValueDictionary

from aiohttp import web

from grantry.gateway.app_keys import POOL
from grantry.gateway.errors import RefusalError, bad_token
from grantry.protocol.doors import Scope, token_digest
from grantry.store.tokens import Caller, find_caller

CALLER = web.RequestKey("caller", Caller)

_LOOKUPS_AN_ADDRESS = 4  # at once, so that a flood leaves connections to PostgreSQL for others
_lookups: WeakValueDictionary[str | None, asyncio.Semaphore] = WeakValueDictionary()


def presented_digest(request: web.BaseRequest) -> bytes:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        token = request.headers.get("x-api-key", "")
    if not (token := token.strip()):
        raise bad_token()
    return token_digest(token)


async def caller(request: web.Request, *scopes: Scope) -> Caller:
    """Asks the database each time, so a deleted token stops working at once."""
    async with _lookups.setdefault(request.remote, asyncio.Semaphore(_LOOKUPS_AN_ADDRESS)):
        found = await find_caller(request.app[POOL], presented_digest(request))
    if found is None:
        raise bad_token()
    request[CALLER] = found
    if found.scope not in scopes:
        raise RefusalError(
            403, "wrong_scope", f"a token of scope {found.scope} may not use {request.path[:200]}"
        )
    return found


async def calling_run(request: web.Request, *scopes: Scope) -> int:
    run_id = (await caller(request, *scopes)).run_id
    assert run_id, "only deliberation has no run"
    return run_id
