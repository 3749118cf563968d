"""Takes pushed folders. It never opens one: only a run's own pod does."""

import asyncio
import hashlib

from aiohttp import web

from grantry.clerk.access import POOL, namespace
from grantry.clerk.answers import RefusalError, answer
from grantry.protocol.bundles import BUNDLE_PATH, Held
from grantry.store import bundles

UPLOADS_AT_ONCE = 2  # each is in memory three times over on its way into PostgreSQL
UPLOAD_SECONDS = 600
UPLOADING = web.AppKey("uploading", asyncio.Semaphore)

routes = web.RouteTableDef()


@routes.get(BUNDLE_PATH)
async def held(request: web.Request) -> web.Response:
    return answer(
        Held(held=await bundles.has(request.app[POOL], namespace(request), request.match_info["digest"]))
    )


async def _keep(request: web.Request) -> None:
    try:
        archive = await asyncio.wait_for(request.clone().read(), UPLOAD_SECONDS)  # a request keeps its body
    except TimeoutError:
        raise RefusalError(408, f"The upload took more than {UPLOAD_SECONDS} seconds.") from None
    if hashlib.sha256(archive).hexdigest() != request.match_info["digest"]:
        raise RefusalError(400, "The upload does not match its hash. Push it again.")
    try:
        await bundles.save(request.app[POOL], namespace(request), archive)
    except bundles.NamespaceFullError as error:
        advice = "Delete tasks and grants that you no longer need, or put large files in an image."
        raise RefusalError(413, f"The bundle was not kept: {error}. {advice}") from None


@routes.put(BUNDLE_PATH)
async def upload(request: web.Request) -> web.Response:
    async with request.app[UPLOADING]:
        await _keep(request)
    return answer(Held(held=True))
