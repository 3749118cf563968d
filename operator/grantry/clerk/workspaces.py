"""Relays a run's workspace from its courier."""

import aiohttp
from aiohttp import web
from yarl import URL

from grantry.clerk.access import POOL, account
from grantry.clerk.answers import RefusalError, answer
from grantry.protocol.couriers import COURIER_PATH, COURIER_PORT, WORKSPACE_PATH
from grantry.store import couriers

routes = web.RouteTableDef()


@routes.get(COURIER_PATH)
async def courier(request: web.Request) -> web.Response:
    return answer(await couriers.find(request.app[POOL], (await account(request, "run")).id))


@routes.get(WORKSPACE_PATH)
async def workspace(request: web.Request) -> web.StreamResponse:
    run = await account(request, "run")
    found = await couriers.find(request.app[POOL], run.id)
    if not found or found.problem or not found.address:
        raise RefusalError(409, "No pod serves this run's workspace at present.")
    url = URL.build(scheme="http", host=found.address, port=COURIER_PORT, path=f"/{run.id}")
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=60)) as session:
        try:
            source = await session.get(url, raise_for_status=True)
        except (aiohttp.ClientError, TimeoutError):
            raise RefusalError(502, "The pod that serves this run's workspace does not answer.") from None
        async with source:
            response = web.StreamResponse(headers={"Content-Type": "application/x-tar"})
            await response.prepare(request)
            async for chunk in source.content.iter_any():
                await response.write(chunk)
    return response
