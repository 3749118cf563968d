"""The HTTP side: the three model APIs, and GET /tally for the usage reported so far, by model."""

import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

from aiohttp import web
from pydantic import ValidationError

from hack.rehearsal import coding_agents, wire
from hack.rehearsal.chat import Chat
from hack.rehearsal.script import reply_to

THINKING_SECONDS = {"rehearsal-slow": 10, "rehearsal-thoughtful": 5}
MAX_REQUEST_BYTES = 64 * 2**20


def _error(status: int, kind: str, message: str) -> web.Response:
    return web.json_response({"error": {"type": kind, "message": message}}, status=status)


async def _stream(request: web.Request, events: Iterable[str]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):
        await response.prepare(request)
        for event in events:
            await response.write(f"{event}\n\n".encode())
    return response


def create_app() -> web.Application:
    tally: defaultdict[str, Counter[str]] = defaultdict(Counter)

    async def complete(request: web.Request) -> web.StreamResponse:
        try:
            chat = Chat.model_validate_json(await request.read())
        except ValidationError as error:
            return _error(400, "invalid_request_error", str(error))
        if chat.model == "rehearsal-down":
            return _error(503, "server_error", "The rehearsal model is down, as asked.")
        await asyncio.sleep(THINKING_SECONDS.get(chat.model, 0))
        reply = reply_to(chat).within(chat.max_completion_tokens or chat.max_tokens)
        tally[chat.model].update(wire.usage(chat, reply), requests=1)
        if not chat.stream:
            return web.json_response(wire.completion(chat, reply))
        chunks = [*map(json.dumps, wire.chunks(chat, reply)), "[DONE]"]
        return await _stream(request, (f"data: {chunk}" for chunk in chunks))

    async def coach(request: web.Request) -> web.StreamResponse:
        asked = await request.json()
        move, events = coding_agents.APIS[request.path](asked)
        tally[asked["model"]].update(move.usage, requests=1)
        return await _stream(request, (f"event: {each['type']}\ndata: {json.dumps(each)}" for each in events))

    async def show_tally(_: web.Request) -> web.Response:
        return web.json_response(tally)

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    app.router.add_post("/v1/chat/completions", complete)
    app.add_routes([web.post(path, coach) for path in coding_agents.APIS])
    app.router.add_get("/tally", show_tally)
    app.router.add_get("/healthz", health)
    return app
