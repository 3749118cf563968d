"""What arrives in pieces is read the same however it is cut, and a part is never taken for the whole."""

import asyncio
import contextlib
import json
from types import SimpleNamespace
from unittest.mock import Mock

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grantry.agent.sandbox import Exit, _receive
from grantry.gateway.apis.base import reported_usage
from grantry.gateway.apis.chat import CHAT
from grantry.gateway.apis.messages import MESSAGES
from grantry.gateway.apis.responses import RESPONSES
from grantry.gateway.relay import Relay
from grantry.http.connection import BrokenOffError, Connection
from grantry.pod.runner import wire
from grantry.protocol.transcript import answer_in
from tests.support.fuzzing import CUTS, damaged, fuzzed, json_of, split

KEY = "sk-a1b2c3d4e5f6"
ANYTHING = json_of(
    "type", "index", "function", "arguments", "usage", "text", "partial_json", "stop_reason", "{"
)
EVENTS = {
    CHAT: [
        lambda a, b: {"choices": [{"delta": {"content": a, "tool_calls": [{"function": b}]}}]},
        lambda a, b: {"choices": [{"delta": {"tool_calls": a}, "finish_reason": b}]},
        lambda a, b: {"choices": a, "usage": {"prompt_tokens": 7, "completion_tokens": b}},
    ],
    MESSAGES: [
        lambda a, b: {"type": "message_start", "message": {"usage": a, "content": b}},
        lambda a, b: {
            "type": "content_block_start",
            "index": 0,
            "content_block": {"partial_json": a, "text": b},
        },
        lambda a, b: {"type": "content_block_delta", "index": a or 0, "delta": {"partial_json": b}},
        lambda a, b: {"type": "message_delta", "delta": {"stop_reason": a}, "usage": b},
    ],
    RESPONSES: [
        lambda a, b: {"type": "response.output_item.done", "item": a},
        lambda a, b: {"type": a, "delta": b},
        lambda a, b: {"type": "response.completed", "response": {"output": a, "usage": b}},
    ],
}
ANSWERS = [
    b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello",
    b"HTTP/1.1 103 Hint\r\n\r\n"
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
]


class Listener(Relay):
    """Keeps what it would write to its client."""

    heard = b""

    async def _write(self, response, data):
        self.heard += data


def relayed(api, pieces):
    async def read():
        return pieces.pop(0) if pieces else b""

    relay = Listener(None, SimpleNamespace(name="m", key=KEY), SimpleNamespace(api=api, options={}))
    asyncio.run(relay._stream(SimpleNamespace(headers={}, read=read)))
    return relay.heard, relay.answer, relay.complete


@pytest.mark.parametrize("api", EVENTS, ids=lambda api: api.name)
@fuzzed
@given(st.data(), CUTS)
def test_any_events_give_an_answer_that_can_be_billed_and_recorded(api, data, cuts):
    shapes = st.sampled_from([*EVENTS[api], lambda a, b: {"error": {"message": KEY, "code": a}}])
    events = [
        shape(a, b) for shape, a, b in data.draw(st.lists(st.tuples(shapes, ANYTHING, ANYTHING), max_size=4))
    ]
    whole = "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in events).encode()
    assert KEY.encode() not in relayed(api, split(whole, cuts))[0]

    stream = data.draw(damaged(whole))
    heard, answer, complete = relayed(api, split(stream, cuts))
    assert (heard, answer, complete) == relayed(api, split(stream, []))
    assert complete or b"\nevent: error\n" in heard
    assert min(reported_usage(api, answer) or [0]) >= 0
    assert answer_in(orjson.loads(orjson.dumps(answer))).role == "assistant"


async def fetched(pieces):
    connection = Connection(release=Mock())
    connection.transport = transport = Mock()
    connection.send([])
    for piece in pieces:
        if not transport.abort.called:
            connection.data_received(piece)
    if not transport.abort.called:
        connection.eof_received()
    connection.connection_lost(None)
    with contextlib.suppress(BrokenOffError):
        await connection.started()
        return connection.status, await connection.read_all()


@fuzzed
@given(st.sampled_from(ANSWERS), st.data(), CUTS)
def test_an_http_answer_is_whole_or_broken_off(whole, data, cuts):
    assert asyncio.run(fetched(split(whole, cuts))) == (200, b"hello")
    assert asyncio.run(fetched(split(whole[: data.draw(st.integers(0, len(whole) - 1))], cuts))) is None
    other = data.draw(damaged(whole))
    assert asyncio.run(fetched(split(other, cuts))) == asyncio.run(fetched([other]))


@fuzzed
@given(st.lists(st.binary(max_size=8), max_size=4), st.integers(0, 40), CUTS)
def test_a_sandbox_that_dies_anywhere_leaves_whole_frames_and_no_exit_code(outputs, lost, cuts):
    async def received(pieces):
        reader, heard = asyncio.StreamReader(), []
        ending = asyncio.create_task(_receive(reader, heard.append))
        for piece in pieces:
            reader.feed_data(piece)
            await asyncio.sleep(0)
        reader.feed_eof()
        return await ending, heard

    frames = [*(wire.frame(wire.OUTPUT, each) for each in outputs), wire.frame(wire.EXIT, b'{"exitCode": 3}')]
    ending, heard = asyncio.run(received(split(b"".join(frames)[: -lost or None], cuts)))
    assert heard == outputs[: len(heard) if lost else None]
    assert ending == (Exit() if lost else Exit(exit_code=3))
