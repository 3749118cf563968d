"""Admits a request by its Pass, and tells routes which namespace it is for."""

import asyncio
import logging
import re
from datetime import UTC, datetime, timedelta

from aiohttp import web
from aiohttp.typedefs import Handler

from grantry.api.passes import Pass
from grantry.api.settings import Settings
from grantry.clerk.answers import RefusalError
from grantry.kube.client import Kube, in_batches
from grantry.kube.wire import ApiError, kind_of
from grantry.money.accounts import Account, Kind
from grantry.protocol.clerk import PASS_HEADER, PASS_SECONDS, pass_name
from grantry.store import ledger
from grantry.store.database import Pool

log = logging.getLogger(__name__)

POOL: web.AppKey[Pool] = web.AppKey("pool")
SETTINGS = web.AppKey("settings", Settings)
KUBE = web.AppKey("kube", Kube)
_NAMESPACE = web.RequestKey("namespace", str)

_PASSES = kind_of(Pass)
_PRESENTED = re.compile(r"([a-z0-9][-a-z0-9]{0,62})/([!-~]{32,128})")
_SWEEP_SECONDS = 120


def _spent(found: Pass) -> bool:
    made = found.metadata.creation_timestamp
    return found.deleting or not made or datetime.now(UTC) - made > timedelta(seconds=PASS_SECONDS)


@web.middleware
async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Covers every route. The API server is asked each time, so a deleted Pass stops working at once."""
    presented = _PRESENTED.fullmatch(request.headers.get(PASS_HEADER, ""))
    raw = presented and await request.app[KUBE].get(_PASSES, presented[1], pass_name(presented[2]))
    if not raw or _spent(found := Pass.model_validate(raw)):
        raise RefusalError(401, "The clerk was shown no valid Pass.")
    if request.method not in ("GET", "HEAD") and not found.spec.uploads:
        raise RefusalError(403, "This Pass does not allow uploads.")
    request[_NAMESPACE] = found.namespace
    return await handler(request)


def namespace(request: web.Request) -> str:
    """The only namespace that a route may answer about."""
    return request[_NAMESPACE]


async def account(request: web.Request, kind: Kind) -> Account:
    """The account named by the path's `{city}`, `{call}`, `{grant}` or `{run}`, in the Pass's namespace."""
    name = request.match_info[kind]
    if found := await ledger.find(request.app[POOL], namespace(request), kind, name):
        return found
    raise RefusalError(404, f"The ledger has no {kind} {name[:253]} in the namespace {namespace(request)}.")


async def sweep(kube: Kube) -> None:
    async for page in kube.pages(_PASSES):
        old = [each for each in map(Pass.model_validate, page["items"]) if _spent(each) and not each.deleting]
        await in_batches(kube.delete(_PASSES, each.namespace, each.name) for each in old)


async def keep_sweeping(kube: Kube) -> None:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        try:
            await sweep(kube)
        except ApiError as error:
            log.warning("old Passes were not deleted: %s", error)
