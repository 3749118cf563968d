"""A model provider on loopback that speaks the three APIs, and keeps its own tally of what it would bill."""

import asyncio
import json
from collections import Counter
from dataclasses import dataclass

from aiohttp import web

KEY = "sk-test-Zq7Lm2Xv9Rt4Bn8Kc3Wd"
WORDS = ["Hello", ", ", "wörld"]
PRICE = {"input": 2, "output": 10}  # dollars per million tokens, so micro-dollars a token


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict


def chat(request, prompt, output):
    usage = {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output}
    head = {"id": "c1", "created": 1, "model": request["model"]}
    message = {"role": "assistant", "content": "".join(WORDS)}
    choice = {"index": 0, "finish_reason": "stop"}
    whole = head | {"object": "chat.completion", "choices": [choice | {"message": message}], "usage": usage}
    head["object"] = "chat.completion.chunk"
    deltas = [{"role": "assistant"}, *({"content": word} for word in WORDS)]
    events = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    events.append(head | {"choices": [choice | {"delta": {}}]})
    if request.get("stream_options", {}).get("include_usage"):
        events.append(head | {"choices": [], "usage": usage})
    return whole, [*events, "[DONE]"]


def responses(request, prompt, output):
    part = {"type": "output_text", "text": "".join(WORDS), "annotations": []}
    item = {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": [part]}
    usage = {"input_tokens": prompt, "output_tokens": output, "total_tokens": prompt + output}
    head = {"id": "r1", "object": "response", "model": request["model"], "tools": request.get("tools", [])}
    whole = head | {"status": "completed", "output": [item], "usage": usage}
    place = {"item_id": "m1", "output_index": 0, "content_index": 0}
    return whole, [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item | {"content": []}},
        {"type": "response.content_part.added", "part": part | {"text": ""}} | place,
        *({"type": "response.output_text.delta", "delta": word} | place for word in WORDS),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


def messages(request, prompt, output):
    head = {"id": "m1", "type": "message", "role": "assistant", "model": request["model"]}
    usage, ending = {"input_tokens": prompt, "output_tokens": output}, {"stop_reason": "end_turn"}
    whole = head | ending | {"content": [{"type": "text", "text": "".join(WORDS)}], "usage": usage}
    return whole, [
        {"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": word}}
            for word in WORDS
        ),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": output}},
        {"type": "message_stop"},
    ]


APIS = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}


def characters(value):
    match value:
        case str():
            return len(value)
        case list():
            return sum(map(characters, value))
        case dict():
            return characters(list(value.values()))
    return 0


class Provider:
    """Bills a token for every character, and the whole output allowed, as soon as it accepts a request.

    The request's `metadata` scripts it: `output` tokens; `pause` seconds between events; `wait` for `go`
    before finishing; `cut` the connection; `usage` to report; `status` and `error` to fail with;
    `padding` kilobytes of comments in a stream.
    """

    def __init__(self):
        self.seen, self.tally = [], 0
        self.go = asyncio.Event()
        self.under_way, self.most_at_once = Counter(), 0
        self.app = web.Application(client_max_size=2**26)
        self.app.router.add_post("/{path:.*}", self._answer)

    async def _answer(self, request):
        body = await request.json()
        self.seen.append(Seen(request.path, {name.lower(): v for name, v in request.headers.items()}, body))
        script = body.get("metadata", {})
        if "status" in script:
            return web.json_response({"error": {"message": script.get("error")}}, status=script["status"])
        prompt = characters([body.get(name) for name in ("messages", "input", "system", "tools")])
        if request.path not in APIS:
            return web.json_response({"input_tokens": prompt})
        allowed = body.get("max_tokens") or body.get("max_output_tokens") or body["max_completion_tokens"]
        output = script.get("output", allowed)
        self.tally += prompt * PRICE["input"] + output * PRICE["output"]
        whole, events = APIS[request.path](body, prompt, output)
        self.under_way[script.get("who")] += 1
        self.most_at_once = max(self.most_at_once, self.under_way.total())
        try:
            if body.get("stream"):
                return await self._stream(request, script, events)
            await self._linger(request, script)
            return web.json_response(whole | ({"usage": script["usage"]} if "usage" in script else {}))
        finally:
            self.under_way[script.get("who")] -= 1

    async def _linger(self, request, script):
        await asyncio.sleep(script.get("pause", 0))
        if script.get("wait"):
            await self.go.wait()
        if script.get("cut") and request.transport:
            request.transport.close()

    async def _stream(self, request, script, events):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream; charset=utf-8"})
        try:
            await response.prepare(request)
            for index, event in enumerate(events):
                if index == 4:
                    await self._linger(request, script)
                    await response.write(b":%b\n" % (b" " * 998) * script.get("padding", 0))
                name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
                data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
                line = f"{name}data: {data}\n\n".encode()
                for piece in (line[:20], line[20:]):  # events do not keep to the network's packets
                    await response.write(piece)
                    await asyncio.sleep(0)
        except ConnectionError:
            pass
        return response
