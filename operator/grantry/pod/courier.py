"""Serves the workspace at /RUN_ID. The id keeps a reused address from serving the wrong run."""

import asyncio
import sys
from contextlib import suppress

from aiohttp import web

from grantry.protocol.couriers import COURIER_PORT
from grantry.protocol.mounts import WORKSPACE


async def _send(request: web.Request) -> web.StreamResponse:
    # tar stores a link as a link, so nothing outside the workspace is read.
    command = ["tar", "--create", "--sparse", "--ignore-failed-read", "--directory", WORKSPACE, "."]
    tar = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE, limit=2**20)
    assert tar.stdout
    try:
        await (response := web.StreamResponse()).prepare(request)
        while chunk := await tar.stdout.read(2**20):
            await response.write(chunk)
        if await tar.wait():
            raise OSError("tar failed")  # cuts the connection, so that the stream is not taken for whole
        return response
    finally:
        with suppress(ProcessLookupError):
            tar.kill()


if __name__ == "__main__":
    app = web.Application()
    app.router.add_get(f"/{sys.argv[1]}", _send)
    web.run_app(app, port=COURIER_PORT, shutdown_timeout=0)
