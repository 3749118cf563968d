"""Usage as each provider reports it, streams put together again, and keys in error text."""

import pytest

from grantry.gateway.apis.base import reported_usage
from grantry.gateway.apis.chat import CHAT
from grantry.gateway.apis.messages import MESSAGES
from grantry.gateway.apis.responses import RESPONSES
from grantry.gateway.redaction import redact
from grantry.money.tariffs import Tokens

PLAIN = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 150}


@pytest.mark.parametrize(
    ("api", "usage", "tokens"),
    [
        (CHAT, PLAIN | {"prompt_tokens_details": None}, Tokens(input=100, output=50)),
        (
            CHAT,
            PLAIN
            | {"prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30}}
            | {"completion_tokens_details": {"reasoning_tokens": 40}},
            Tokens(input=10, cached=60, cache_write=30, output=50),
        ),
        (CHAT, PLAIN | {"total_tokens": 190}, Tokens(input=100, output=90)),
        (
            RESPONSES,
            {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}}
            | {"output_tokens": 50, "output_tokens_details": {"reasoning_tokens": 40}},
            Tokens(input=40, cached=60, output=50),
        ),
        (
            MESSAGES,
            {"input_tokens": 5, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
            | {"cache_creation": {"ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 10}}
            | {"output_tokens": 50},
            Tokens(input=5, cached=60, cache_write=20, long_cache_write=10, output=50),
        ),
        (CHAT, None, None),
        (CHAT, {"prompt_tokens": 100}, None),
        (CHAT, {"prompt_tokens": 0, "completion_tokens": 0}, None),
        (CHAT, PLAIN | {"prompt_tokens": "100"}, None),
        (CHAT, PLAIN | {"completion_tokens": 10**18}, None),
        (CHAT, PLAIN | {"prompt_tokens_details": {"cached_tokens": 101}}, None),
    ],
)
def test_each_token_is_counted_once_and_nonsense_is_not_believed(api, usage, tokens):
    assert reported_usage(api, {"usage": usage}) == tokens


def assembled(api, events):
    assembly = api.assembly({})
    for event in events:
        assembly.add(event)
    return assembly.answer()


def test_a_running_count_is_not_the_final_usage():
    chunk = {"choices": [{"delta": {"content": "a"}}], "usage": PLAIN}
    assert assembled(CHAT, [chunk])["usage"] is None
    assert (
        assembled(CHAT, [chunk, {"choices": [{"finish_reason": "stop"}], "usage": PLAIN}])["usage"] == PLAIN
    )


def test_streamed_tool_calls_are_put_together():
    def piece(index, **call):
        return {"choices": [{"delta": {"tool_calls": [{"index": index, **call}]}}]}

    events = [
        piece(0, id="a", function={"name": "run", "arguments": '{"x"'}),
        piece(1, id="b", function={"name": "stop"}),
        piece(0, function={"arguments": ":1}"}),
    ]
    calls = assembled(CHAT, events)["choices"][0]["message"]["tool_calls"]
    assert [call["function"] for call in calls] == [
        {"name": "run", "arguments": '{"x":1}'},
        {"name": "stop", "arguments": ""},
    ]


def test_a_streamed_message_keeps_its_tool_input_and_its_first_counts():
    events = [
        {"type": "message_start", "message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 60}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "input": {}}},
        *(
            {
                "type": "content_block_delta",
                "index": 0,
                "delta": {"type": "input_json_delta", "partial_json": text},
            }
            for text in ('{"x"', ":1}")
        ),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"output_tokens": 9, "input_tokens": None},
        },
    ]
    answer = assembled(MESSAGES, events)
    assert answer["content"] == [{"type": "tool_use", "input": {"x": 1}}]
    assert reported_usage(MESSAGES, answer) == Tokens(input=5, cached=60, output=9)
    assert reported_usage(MESSAGES, assembled(MESSAGES, events[:-1])) is None


KEY = "sk-proj-Zq7Lm2Xv9Rt4Bn8Kc3Wd"


@pytest.mark.parametrize(
    "shown",
    [
        KEY,
        KEY[:14],
        KEY[5:20],
        "sk-proj-****c3Wd",
        "****c3Wd",
        "sk-...c3Wd",
        "sk-pr…Wd",
        "sk-\\u2026c3Wd",
    ],
)
def test_no_part_of_the_key_is_left_in_an_error(shown):
    assert (
        redact(f'{{"message": "Bad key: {shown}. Ask us."}}', KEY)
        == '{"message": "Bad key: [redacted]. Ask us."}'
    )


def test_other_error_text_is_kept():
    text = '{"message": "max_tokens... see https://example.org/docs?x=1 **now** on gpt-4o-2024-08-06"}'
    assert redact(text, KEY) == redact(text, "") == text


def test_the_end_of_a_key_goes_and_json_stays_valid():
    text = f'"The key ending in {KEY[-4:]} is bad:\\n{KEY[:14]}"'
    assert redact(text, KEY) == '"The key ending in [redacted] is bad:\\n[redacted]"'


def test_echoed_guesses_reveal_nothing_about_the_key():
    parts = [KEY[start : start + size] for start in range(len(KEY)) for size in (2, 4, 8, 12, 20)]
    guesses = " ".join(f"{part} {part}* *{part} {part}...z" for part in parts)
    assert redact(guesses, KEY) == redact(guesses, "sk-proj-AnotherKeyAltogether1")
