"""A provider that answers at once; or, with --forward-to, a proxy that does nothing but forward."""

import argparse
import asyncio
from collections.abc import Awaitable, Callable

import aiohttp
import orjson
import uvloop
from aiohttp import web

MODEL = "gpt-4o"
CHUNKS = 200
USAGE = {"prompt_tokens": 1000, "completion_tokens": CHUNKS, "total_tokens": 1000 + CHUNKS}
LINGER_SECONDS = 5  # between the chunks of a stream under /lingering

type Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

_HEAD = {"id": "chatcmpl-bench", "created": 1_700_000_000, "model": MODEL}
_WORDS = [f" w{number}" for number in range(CHUNKS)]


def _event(*choices: object, **rest: object) -> bytes:
    return b"data: %b\n\n" % orjson.dumps(
        _HEAD | {"object": "chat.completion.chunk", "choices": choices} | rest
    )


def provider() -> Handler:
    message = {"role": "assistant", "content": "".join(_WORDS)}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    whole = orjson.dumps(_HEAD | {"object": "chat.completion", "choices": [choice], "usage": USAGE})
    chunks = [_event({"index": 0, "delta": {"content": word}, "finish_reason": None}) for word in _WORDS]
    ending = (
        _event({"index": 0, "delta": {}, "finish_reason": "stop"}) + _event(usage=USAGE) + b"data: [DONE]\n\n"
    )
    released = asyncio.Event()

    async def answer(request: web.BaseRequest) -> web.StreamResponse:
        if request.path == "/release":
            released.set()
        body = await request.read()
        if b'"stream":true' not in body and b'"stream": true' not in body:
            return web.Response(body=whole, content_type="application/json")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        lingering = request.path.startswith("/lingering")
        for chunk in chunks:
            await response.write(chunk)
            if lingering:
                await asyncio.sleep(LINGER_SECONDS)
                if released.is_set():
                    break
        await response.write_eof(ending)
        return response

    return answer


def forwarder(target: str) -> Handler:
    session = aiohttp.ClientSession(target, connector=aiohttp.TCPConnector(limit=0))

    async def forward(request: web.BaseRequest) -> web.StreamResponse:
        async with session.post(request.path, data=await request.read()) as upstream:
            headers = {"Content-Type": upstream.headers["Content-Type"]}
            if upstream.content_length:
                return web.Response(body=await upstream.read(), headers=headers)
            response = web.StreamResponse(headers=headers)
            await response.prepare(request)
            async for data in upstream.content.iter_any():
                await response.write(data)
            return response

    return forward


async def serve(port: int, target: str | None) -> None:
    server = web.Server(forwarder(target) if target else provider(), access_log=None)
    await asyncio.get_running_loop().create_server(server, "127.0.0.1", port, backlog=4096)
    await asyncio.Event().wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--forward-to")
    options = parser.parse_args()
    uvloop.run(serve(options.port, options.forward_to))
