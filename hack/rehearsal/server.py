"""The HTTP side: the three model APIs, GET /tally for the usage reported so far by model, and /moods."""

import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

from aiohttp import web
from pydantic import ValidationError

from hack.rehearsal import coding_agents, moods, wire
from hack.rehearsal.chat import Chat, Reply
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


async def _answer(request: web.Request, chat: Chat, reply: Reply) -> web.StreamResponse:
    if not chat.stream:
        return web.json_response(wire.completion(chat, reply))
    chunks = [*map(json.dumps, wire.chunks(chat, reply)), "[DONE]"]
    return await _stream(request, (f"data: {chunk}" for chunk in chunks))


async def _break_off(request: web.Request, chat: Chat, reply: Reply) -> web.StreamResponse:
    if chat.stream:
        response = await _stream(request, [f"data: {json.dumps(next(wire.chunks(chat, reply)))}"])
    else:
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write(json.dumps(wire.completion(chat, reply))[:50].encode())
    if request.transport:
        request.transport.close()
    return response


async def _answer_moodily(
    moody: moods.Moods, request: web.Request, chat: Chat, reply: Reply
) -> web.StreamResponse:
    if (mood := moody.now) == "limit":
        moody.tally.limited += 1
        return _error(429, "rate_limit_error", "The rehearsal model is busy, as asked.")
    moody.bill(request, chat, mood, wire.usage(chat, reply))
    await asyncio.sleep(moods.HANG_SECONDS if mood == "hang" else moods.THINKING_SECONDS)
    return await (_break_off if mood == "cut" else _answer)(request, chat, reply)


def create_app() -> web.Application:
    tally: defaultdict[str, Counter[str]] = defaultdict(Counter)
    moody = moods.Moods()

    async def complete(request: web.Request) -> web.StreamResponse:
        try:
            chat = Chat.model_validate_json(await request.read())
        except ValidationError as error:
            return _error(400, "invalid_request_error", str(error))
        if chat.model == "rehearsal-down":
            return _error(503, "server_error", "The rehearsal model is down, as asked.")
        await asyncio.sleep(THINKING_SECONDS.get(chat.model, 0))
        reply = reply_to(chat).within(chat.max_completion_tokens or chat.max_tokens)
        if chat.model == moods.MODEL:
            return await _answer_moodily(moody, request, chat, reply)
        tally[chat.model].update(wire.usage(chat, reply), requests=1)
        return await _answer(request, chat, reply)

    async def answer_coding_agent(request: web.Request) -> web.StreamResponse:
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
    app.add_routes([web.post(path, answer_coding_agent) for path in coding_agents.APIS])
    app.router.add_get("/tally", show_tally)
    app.router.add_route("*", "/moods", moody.answer)
    app.router.add_get("/healthz", health)
    return app
