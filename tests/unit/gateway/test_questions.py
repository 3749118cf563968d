"""What a request may contain, what is sent on, and the most that it may cost."""

from datetime import UTC, datetime

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.api.settings import ModelSettings
from grantry.gateway.apis.chat import CHAT
from grantry.gateway.apis.messages import MESSAGES
from grantry.gateway.apis.responses import RESPONSES
from grantry.gateway.errors import RefusalError
from grantry.gateway.questions import DEFAULT_OUTPUT, parse
from grantry.gateway.transcribing import Transcriber
from grantry.money.tariffs import tariff_for

URL, PIXEL = "https://example.org/a", "data:image/png;base64,AAAA"
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def asked(api, **fields):
    return parse(api, orjson.dumps({api.conversation: []} | fields))


def said(api, *parts):
    return {api.conversation: [{"role": "user", "content": list(parts)}]}


def model(name="acme", **fields):
    return ModelSettings.model_validate(
        {"baseUrl": "", "model": name, "price": {"input": 1, "output": 1}} | fields
    )


def sent(question, vendor="compatible", name="acme", purse=1, output=2_000):
    return orjson.loads(b"".join(question.body(model(name), vendor, purse, output)))


def image(url):
    return {"type": "image_url", "image_url": {"url": url}}


def block(kind, **source):
    return {"type": kind, "source": source}


def result(*content):
    return {"type": "tool_result", "content": list(content)}


WAYS_ROUND = {
    CHAT: {
        "n": {"n": 2},
        "service_tier": {"service_tier": "priority"},
        "store": {"store": True},
        "prediction": {"prediction": {}},
        "audio": {"audio": {}},
        "modalities[1]": {"modalities": ["text", "audio"]},
        "web_search_options": {"web_search_options": {}},
        "prompt_cache_options": {"prompt_cache_options": {}},
        "n_predict": {"n_predict": -1},
        "Max_Tokens": {"Max_Tokens": 9},
        "max_tokens": {"max_tokens": -1},
        "max_completion_tokens": {"max_completion_tokens": "9"},
        "stream": {"stream": "yes"},
        "stream_options": {"stream_options": True},
        "chat_template_kwargs.chat_template": {"chat_template_kwargs": {"chat_template": ""}},
        "tools[0].type": {"tools": [{"type": "web_search"}]},
        "messages": {"messages": None},
        "messages[0]": {"messages": ["Hi"]},
        "messages[0].audio": {"messages": [{"role": "assistant", "audio": {"id": "a"}}]},
        "messages[0].content[1].image_url.url": said(CHAT, image(PIXEL), image(URL)),
        "messages[0].content[0].image_url": said(CHAT, image(URL) | {"type": "text"}),
        "messages[0].content[0].type": said(CHAT, {"type": "video_url"}),
        "messages[0].content[0].file.file_id": said(CHAT, {"type": "file", "file": {"file_id": "f"}}),
        "messages[0].content[0].file.file_data": said(CHAT, {"type": "file", "file": {"file_data": URL}}),
    },
    RESPONSES: {
        "previous_response_id": {"previous_response_id": "r"},
        "conversation": {"conversation": "c"},
        "prompt": {"prompt": {"id": "p"}},
        "store": {"store": True},
        "background": {"background": True},
        "context_management": {"context_management": []},
        "service_tier": {"service_tier": "ultrafast"},
        "reasoning.mode": {"reasoning": {"mode": "pro"}},
        "instructions": {"instructions": [{"type": "item_reference"}]},
        "tool_choice.type": {"tool_choice": {"type": "web_search_preview"}},
        "tools[0].type": {"tools": [{"type": "mcp"}]},
        "tools[0].environment": {"tools": [{"type": "shell"}]},
        "tools[0].environment.type": {
            "tools": [{"type": "shell", "environment": {"type": "container_auto"}}]
        },
        "tools[0].execution": {"tools": [{"type": "tool_search", "execution": "server"}]},
        "tools[0].tools[0].type": {"tools": [{"type": "namespace", "tools": [{"type": "file_search"}]}]},
        "input[0].tools[0].type": {
            "input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]
        },
        "input[0].tools": {"input": [{"type": "configuration_update", "tools": {}}]},
        "input[0].type": {"input": [{"type": "item_reference", "id": "m"}]},
        "input[0].role": {"input": [{"id": "m"}]},
        "input[0].encrypted_content": {"input": [{"type": "reasoning", "id": "r", "summary": []}]},
        "input[0].content[0].file_url": said(RESPONSES, {"type": "input_file", "file_url": URL}),
        "input[0].content[0].file_id": said(RESPONSES, {"type": "input_image", "file_id": "f"}),
        "input[0].content[0].prompt_cache_breakpoint.ttl": said(
            RESPONSES, {"type": "input_text", "prompt_cache_breakpoint": {"ttl": "12h"}}
        ),
        "input[0].output[0].image_url": {
            "input": [{"type": "function_call_output", "output": [{"type": "input_image", "image_url": URL}]}]
        },
    },
    MESSAGES: {
        "speed": {"speed": "fast"},
        "inference_geo": {"inference_geo": "us"},
        "container": {"container": "c"},
        "thread": {"thread": {}},
        "fallbacks": {"fallbacks": []},
        "mcp_servers[0]": {"mcp_servers": [{"url": URL}]},
        "tools[0].type": {"tools": [{"type": "web_fetch_20250910"}]},
        "tools[1].type": {"tools": [{"type": "bash_20250124"}, {"type": "code_execution_20250825"}]},
        "context_management.edits[0].type": {"context_management": {"edits": [{"type": "compact_20260112"}]}},
        "system[0].type": {"system": [block("image", type="url", url=URL)]},
        "messages[0].content[0].source.type": said(MESSAGES, block("document", type="file", file_id="f")),
        "messages[0].content[0].content[0].source.type": said(MESSAGES, result(block("image", type="url"))),
        "messages[0].content[0].tool.definition.type": said(
            MESSAGES,
            {
                "type": "tool_addition",
                "tool": {"type": "tool_definition", "definition": {"type": "advisor_1"}},
            },
        ),
    },
}
CASES = [(api, field, fields) for api, cases in WAYS_ROUND.items() for field, fields in cases.items()]


@pytest.mark.parametrize(
    ("api", "field", "fields"), CASES, ids=[f"{api.name} {field}" for api, field, _ in CASES]
)
def test_a_way_round_the_key_is_refused_by_name(api, field, fields):
    with pytest.raises(RefusalError) as caught:
        asked(api, **fields)
    assert (caught.value.status, caught.value.param) == (400, field)
    assert str(caught.value).startswith(field)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b'{"messages": [{"content": "\\ud800"}]}',
        b'{"messages": [], "user": %b}' % (b"[" * 500 + b"]" * 500),
        b'{"messages": [%b{}]}' % (b"{}," * 100_000),
        b'{"messages": [], "stop": [%b0]}' % (b"0," * 1_000_000),
    ],
    ids=["empty", "a list", "a lone surrogate", "deep", "many messages", "many values"],
)
def test_a_malformed_body_is_refused(body):
    with pytest.raises(RefusalError):
        parse(CHAT, body)


_NAMES = (
    "messages input content type role tools source image_url url text output reasoning thinking budget_tokens"
    " image tool_result message function namespace stream stream_options model max_tokens prompt_cache_key"
)
_names = st.sampled_from(_NAMES.split())
_json = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 9) | _names,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_names, inner, max_size=3),
    max_leaves=8,
)


@quick
@given(st.dictionaries(_names, _json, max_size=2))
def test_any_json_is_refused_or_can_be_sent(fields):
    for api in WAYS_ROUND:
        try:
            question = asked(api, **fields)
        except RefusalError:
            continue
        assert sent(question)["model"] == "acme"
        api.assembly(question.options)


def test_of_a_field_given_twice_only_what_was_checked_is_sent():
    assert b'"n"' not in b"".join(
        parse(CHAT, b'{"n":9,"messages":[],"n":null}').body(model(), "openai", 1, 9)
    )


@pytest.mark.parametrize(
    ("vendor", "name", "field"),
    [
        ("openai", "new", "max_completion_tokens"),
        ("compatible", "gpt-5", "max_completion_tokens"),
        ("compatible", "gpt-oss-20b", "max_tokens"),
    ],
)
def test_the_output_limit_goes_in_the_one_field_that_the_server_honours(vendor, name, field):
    body = sent(asked(CHAT, max_tokens=9_000, max_completion_tokens=8_000), vendor, name)
    assert {key: value for key, value in body.items() if key.startswith("max_")} == {field: 2_000}


def test_what_the_provider_would_default_to_is_overridden():
    chat = sent(asked(CHAT, n=1, stream=True, service_tier="auto", audio=None), "openai")
    assert (chat["service_tier"], chat["stream_options"]) == ("default", {"include_usage": True})
    assert not chat.keys() & {"n", "audio"}
    assert sent(asked(RESPONSES))["store"] is False
    assert sent(asked(MESSAGES), "anthropic")["service_tier"] == "standard_only"
    cached = asked(RESPONSES, prompt_cache_key="shared")
    assert len({sent(cached, purse=purse)["prompt_cache_key"] for purse in (1, 1, 2)}) == 2


def test_a_thinking_budget_is_clamped_with_the_output():
    question = asked(MESSAGES, thinking={"type": "enabled", "budget_tokens": 31_999})
    assert sent(question, output=32_000)["thinking"]["budget_tokens"] == 31_999
    assert sent(question, output=1_500)["thinking"]["budget_tokens"] == 1_024
    assert "thinking" not in sent(question, output=1_024)


@pytest.mark.parametrize(
    ("fields", "limits", "wanted"),
    [
        ({}, {}, DEFAULT_OUTPUT),
        ({}, {"maxOutputTokens": 64_000}, 64_000),
        ({"max_tokens": 50_000}, {}, 50_000),
        ({"max_tokens": 50_000}, {"maxOutputTokens": 4_000}, 4_000),
        ({"user": "x" * 8_000}, {"contextWindow": 8_192}, 3_931),
    ],
)
def test_the_output_that_is_held_for(fields, limits, wanted):
    assert asked(CHAT, **fields).wanted_output(model(**limits), tariff_for(model(**limits))) == wanted


def most_prompt_tokens(api, fields, **settings):
    chart = model(price={"input": 1, "cacheWrite": 1, "output": 1}, **settings)
    return asked(api, **fields).quote(chart, tariff_for(chart)).cost(0)


def test_the_hold_covers_what_the_size_does_not_show():
    assert 3_000 < most_prompt_tokens(CHAT, said(CHAT, {"type": "text", "text": "漢" * 1_000})) < 3_400
    small, large = (most_prompt_tokens(CHAT, said(CHAT, image(PIXEL + "A" * n))) for n in (0, 10**6))
    assert small == large > 16_000
    assert most_prompt_tokens(CHAT, said(CHAT, image(PIXEL)), name="gpt-4o-mini") > 48_169
    document = said(MESSAGES, result(block("document", type="base64", data="AAAA")))
    assert most_prompt_tokens(MESSAGES, document, contextWindow=200_000) == 200_000
    with pytest.raises(RefusalError, match="contextWindow"):
        most_prompt_tokens(MESSAGES, document)
    short, long = (most_prompt_tokens(MESSAGES, {"cache_control": {"ttl": ttl}}) for ttl in ("5m", "1h"))
    assert long >= 1.6 * short


def remembered(api, messages):
    transcriber = Transcriber()
    transcriber.transcribe(asked(api, messages=messages), 1, "hold", datetime.now(UTC), None, True)
    return transcriber.prefixes(1, api)


_LONG = {"role": "user", "content": [{"type": "text", "text": "é" * 600, "cache_control": {"ttl": "1h"}}]}
_SHORT = {"role": "user", "content": "Go on"}
_PICTURE = said(CHAT, image(PIXEL))["messages"][0]


@pytest.mark.parametrize(
    "body",
    [
        {"model": "m", "messages": [_LONG, _SHORT, _PICTURE], "seed": 1},
        {"messages": [_LONG, _SHORT]},
        {"messages": [_LONG, _LONG]},
        {"metadata": {"messages": [_LONG, _SHORT]}, "messages": [_PICTURE]},
    ],
    ids=["longer", "no more", "another path", "elsewhere"],
)
def test_skipping_a_known_prefix_changes_nothing(body):
    [prefix] = remembered(CHAT, [_LONG, _SHORT, _SHORT, _SHORT])
    whole, resumed = parse(CHAT, orjson.dumps(body)), parse(CHAT, orjson.dumps(body), [prefix])
    assert (resumed.prefix is prefix) == (body["messages"][:2] == [_LONG, _SHORT])
    assert (sent(resumed), resumed.size, resumed.findings) == (sent(whole), whole.size, whole.findings)


def test_what_follows_a_known_prefix_is_still_checked():
    body = orjson.dumps({"messages": [_LONG, _SHORT, *said(CHAT, image(URL))["messages"]]})
    with pytest.raises(RefusalError, match=r"messages\[2\]"):
        parse(CHAT, body, remembered(CHAT, [_LONG, _SHORT, _SHORT, _SHORT]))
    assert not remembered(CHAT, [_LONG, _PICTURE, _SHORT, _SHORT])
