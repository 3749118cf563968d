"""Tells who is calling."""

from aiohttp import web

from grantry.gateway.app_keys import POOL
from grantry.gateway.errors import RefusalError, bad_token
from grantry.protocol.doors import Scope, token_digest
from grantry.store.tokens import Caller, find_caller


def presented_digest(request: web.BaseRequest) -> bytes:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        token = request.headers.get("x-api-key", "")
    if not (token := token.strip()):
        raise bad_token()
    return token_digest(token)


async def caller(request: web.Request, *scopes: Scope) -> Caller:
    """Asks the database each time, so a deleted token stops working at once."""
    found = await find_caller(request.app[POOL], presented_digest(request))
    if found is None:
        raise bad_token()
    if found.scope not in scopes:
        raise RefusalError(
            403, "wrong_scope", f"a token of scope {found.scope} may not use {request.path[:200]}"
        )
    return found


async def calling_run(request: web.Request, *scopes: Scope) -> int:
    run_id = (await caller(request, *scopes)).run_id
    assert run_id, "only deliberation has no run"
    return run_id
