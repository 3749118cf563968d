import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.inspector.transcript import commands_in
from grantry.protocol.transcript import ModelCall, answer_in, arguments_of, last_round

ASKED = {"role": "user", "content": "Go."}
CHAT = {
    "role": "assistant",
    "content": "Looking.",
    "tool_calls": [{"id": "c", "function": {"name": "sh", "arguments": '{"command": "ls"}'}}],
}
BLOCKS = [
    {"type": "thinking", "thinking": "Hm."},
    {"type": "text", "text": "Looking."},
    {"type": "tool_use", "id": "c", "name": "sh", "input": {"command": "ls"}},
]
ITEMS = [
    {"type": "reasoning", "summary": []},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
    {"type": "function_call", "id": "item", "call_id": "c", "name": "sh", "arguments": '{"command": "ls"}'},
]
RESULT = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "a.py"}]}
APIS = {
    "chat": (
        {"choices": [{"message": CHAT}]},
        [CHAT, {"role": "tool", "tool_call_id": "c", "content": "a.py"}],
    ),
    "messages": (
        {"type": "message", "content": BLOCKS},
        [{"role": "assistant", "content": BLOCKS}, {"role": "user", "content": [RESULT]}],
    ),
    "responses": (
        {"output": ITEMS},
        [*ITEMS, {"type": "function_call_output", "call_id": "c", "output": "a.py"}],
    ),
}


@pytest.mark.parametrize("api", APIS)
async def test_each_api_gives_the_same_messages_and_commands(api):
    reply, round_trip = APIS[api]
    answer = answer_in(reply)
    assert (answer.text, [arguments_of(each) for each in answer.calls]) == ("Looking.", [{"command": "ls"}])
    calls, sent = last_round([ASKED, *round_trip, *round_trip])
    assert calls == answer.calls
    assert [(each.role, each.call_id, each.text) for each in sent] == [("tool", "c", "a.py")]

    async def transcript():
        yield ModelCall(number=1, at=0, sent=last_round([ASKED])[1], answer=answer)
        yield ModelCall(number=2, at=0, sent=sent, answer=answer_in(None))

    [(number, command)] = [each async for each in commands_in(transcript())]
    assert (number, command.tool, command.command, command.output) == (1, "shell", "ls", "a.py")


WORDS = st.sampled_from(
    [
        "role",
        "assistant",
        "tool",
        "type",
        "content",
        "text",
        "choices",
        "message",
        "output",
        "tool_calls",
        "function",
        "x_call",
    ]
)
ANY_JSON = st.recursive(
    WORDS | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(ANY_JSON)
def test_any_json_is_read_without_a_fault(value):
    assert answer_in(value).role == "assistant"
    assert all(each.role != "assistant" for each in last_round([value])[1])
