"""Anthropic's Messages."""

import contextlib
from collections import defaultdict

import orjson

from grantry.gateway.apis import base, rules
from grantry.gateway.apis.base import Vendor
from grantry.gateway.apis.rules import Rule, any_object, by_type, each, fields, one_of, refused
from grantry.money.tariffs import Tokens
from grantry.protocol.json import Json

LEAST_THINKING = 1024


def _cacheable(**ruled: Rule) -> Rule:
    return fields("", required="", closed=False, cache_control=rules.cache_control, **ruled)


def _blocks(allowed: dict[str, Rule]) -> Rule:
    because = "only text, images, documents, thinking and the client's own tool calls may be input"
    return each(by_type(allowed, because=because), or_text=True)


_INLINE = "content must be inline: the provider may not fetch URLs or read stored files"
_plain = _cacheable()
_text = _blocks({"text": _plain})
_image = _cacheable(
    source=by_type({"base64": fields("type media_type", data=rules.image_data)}, because=_INLINE)
)
_document_sources = {
    "base64": fields("type media_type", data=rules.document_data),
    "text": fields("type media_type data"),
    "content": fields("type", content=_blocks({"text": _plain, "image": _image})),
}
_MATERIAL = {
    "text": _plain,
    "image": _image,
    "document": _cacheable(source=by_type(_document_sources, because=_INLINE)),
    "search_result": _cacheable(content=_text),
}
_tool = by_type(
    dict.fromkeys(("custom", "bash_", "text_editor_", "memory_"), _plain),
    default="custom",
    because=rules.HOSTED,
)
_changed_tool = {"tool_reference": any_object, "tool_definition": fields("type", definition=_tool)}
_tool_change = _cacheable(tool=by_type(_changed_tool, because=rules.HOSTED))
_content = _blocks(
    _MATERIAL
    | dict.fromkeys(("thinking", "redacted_thinking", "tool_use"), _plain)
    | dict.fromkeys(("tool_addition", "tool_removal"), _tool_change)
    | {"tool_result": _cacheable(content=_blocks(_MATERIAL | {"tool_reference": _plain}))}
)
_FREE_EDITS = dict.fromkeys(("clear_thinking_", "clear_tool_uses_"), any_object)
_request = fields(
    "metadata output_config output_format stop_sequences temperature tool_choice top_k top_p",
    required="messages",
    model=rules.text,
    messages=each(fields("role clear_at output_config", content=_content)),
    system=_text,
    tools=rules.tool_list(_tool),
    max_tokens=rules.count,
    stream=rules.flag,
    thinking=fields(closed=False, budget_tokens=rules.count),
    cache_control=rules.cache_control,
    context_management=fields(edits=each(by_type(_FREE_EDITS, because=rules.PRICED_APART))),
    service_tier=one_of("auto", "standard_only", because="other tiers have other prices"),
    speed=one_of("standard", because=rules.PRICED_APART),
    inference_geo=one_of("global", because=rules.PRICED_APART),
    container=refused(rules.STORED),
    thread=refused(rules.STORED),
    mcp_servers=each(refused(rules.HOSTED)),
)


def _adapt(options: Json, vendor: Vendor, _: int, output: int) -> None:
    options["max_tokens"] = output
    options.pop("service_tier", None)
    if vendor == "anthropic":
        options["service_tier"] = "standard_only"
    # The provider refuses a thinking budget that does not fit inside max_tokens.
    if (options.get("thinking", {}).get("budget_tokens") or 0) >= output:
        if output > LEAST_THINKING:
            options["thinking"] = options["thinking"] | {"budget_tokens": max(LEAST_THINKING, output // 2)}
        else:
            del options["thinking"]
            options.pop("context_management", None)  # clearing thinking needs it to be on


def _usage(usage: Json) -> Tokens:
    """Here, cached and written tokens come on top of `input_tokens`."""
    written = usage.get("cache_creation_input_tokens") or 0
    long = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    cached = usage.get("cache_read_input_tokens") or 0
    return Tokens(usage["input_tokens"], cached, written - long, long, usage["output_tokens"])


class _Assembly(base.Assembly):
    def __init__(self, options: Json) -> None:
        self._message: Json = {}
        self._usage: Json = {}
        self._blocks: dict[int, tuple[Json, defaultdict[str, list[str]]]] = {}

    def add(self, event: Json) -> bool:
        match event["type"]:
            case "content_block_delta":
                for name, piece in event["delta"].items():
                    if name != "type" and type(piece) is str:
                        self._blocks[event["index"]][1][name].append(piece)
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"]), defaultdict(list)
            case "message_start":
                self._message, self._usage = dict(event["message"]), dict(event["message"].get("usage") or {})
            case "message_delta":
                # Counts are cumulative, and those that have not changed may be left out.
                self._usage |= {name: n for name, n in (event.get("usage") or {}).items() if n is not None}
                self._message |= event["delta"]
                self.finished = bool(self._message.get("stop_reason"))
        return True

    def answer(self) -> Json:
        content = []
        for start, pieces in self._blocks.values():
            block = start | {name: "".join(each) for name, each in pieces.items()}
            with contextlib.suppress(KeyError, orjson.JSONDecodeError):
                block["input"] = orjson.loads(block["partial_json"])
                del block["partial_json"]
            content.append(block)
        return self._message | {"content": content, "usage": self._usage if self.finished else None}


MESSAGES = base.Api(
    name="messages",
    path="messages",
    conversation="messages",
    rule=_request,
    output_fields=("max_tokens",),
    image_tokens=5_000,
    adapt=_adapt,
    usage=_usage,
    assembly=_Assembly,
)
