"""A provider that answers at once; or, with --forward-to, a proxy that does nothing but forward."""

import argparse
import asyncio
from collections.abc import Awaitable, Callable
from typing import cast

import aiohttp
import httptools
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


def _framed(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


_CHOICE = {"index": 0, "message": {"role": "assistant", "content": "".join(_WORDS)}, "finish_reason": "stop"}
_ANSWER = orjson.dumps(_HEAD | {"object": "chat.completion", "choices": [_CHOICE], "usage": USAGE})
_WHOLE = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (
    len(_ANSWER),
    _ANSWER,
)
_OPENING = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
_CHUNKS = [
    _framed(_event({"index": 0, "delta": {"content": word}, "finish_reason": None})) for word in _WORDS
]
_LAST = _event({"index": 0, "delta": {}, "finish_reason": "stop"}) + _event(usage=USAGE) + b"data: [DONE]\n\n"
_ENDING = _framed(_LAST) + _framed(b"")


class Provider(asyncio.Protocol):
    """On bare llhttp, so that it takes as little as it can of the cores that it shares with the proxies."""

    released = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._parser = httptools.HttpRequestParser(self)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_begin(self) -> None:
        self._path = self._body = b""

    def on_url(self, piece: bytes) -> None:
        self._path += piece

    def on_body(self, piece: bytes) -> None:
        self._body += piece

    def on_message_complete(self) -> None:
        Provider.released |= self._path == b"/release"
        field = self._body.find(b'"stream":')
        if field > 0 and b"true" in self._body[field : field + len(b'"stream": true')]:
            self._transport.write(_OPENING)
            self._stream(0)
        else:
            self._transport.write(_WHOLE)

    def _stream(self, sent: int) -> None:
        lingering = self._path.startswith(b"/lingering")
        while not self._transport.is_closing():
            if sent == CHUNKS or (lingering and Provider.released):
                self._transport.write(_ENDING)
                return
            self._transport.write(_CHUNKS[sent])
            sent += 1
            if lingering:
                asyncio.get_running_loop().call_later(LINGER_SECONDS, self._stream, sent)
                return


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
    server = web.Server(forwarder(target), access_log=None) if target else Provider
    await asyncio.get_running_loop().create_server(server, "127.0.0.1", port, backlog=4096)
    await asyncio.Event().wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--forward-to")
    options = parser.parse_args()
    uvloop.run(serve(options.port, options.forward_to))
