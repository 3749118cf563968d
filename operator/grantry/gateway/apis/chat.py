"""OpenAI's Chat Completions, which most servers speak."""

import re
from collections import defaultdict
from functools import partial

from grantry.gateway.apis import base, rules
from grantry.gateway.apis.base import Vendor
from grantry.gateway.apis.rules import by_type, each, fields, one_of, refused
from grantry.protocol.json import Json

_CACHING: Json = {"cache_control": rules.cache_control, "prompt_cache_breakpoint": base.cache_breakpoint}
_part = by_type(
    {
        "text": fields("type text", **_CACHING),
        "refusal": fields("type refusal"),
        "image_url": fields("type", image_url=fields("detail", url=rules.image_url), **_CACHING),
        "file": fields(
            "type",
            file=fields("filename", file_data=rules.document_data, file_id=refused(rules.STORED)),
            **_CACHING,
        ),
    },
    because="only text, images and files have a known price",
)
_message = fields(
    "role name refusal annotations tool_calls tool_call_id function_call parsed"
    " reasoning reasoning_content reasoning_details thinking_blocks extra_content provider_specific_fields",
    content=each(_part, or_text=True),
    cache_control=rules.cache_control,
    audio=refused(rules.STORED),
)
_tool = fields("type function custom", cache_control=rules.cache_control)
_request = fields(
    f"{base.OPENAI_FREE} frequency_penalty function_call logit_bias logprobs presence_penalty"
    " reasoning_effort response_format seed stop tool_choice verbosity min_p repetition_penalty top_k",
    required="messages",
    messages=each(_message),
    tools=rules.tool_list(by_type({"function": _tool, "custom": _tool}, because=rules.HOSTED)),
    functions=rules.tool_list(rules.any_object),
    max_tokens=rules.count,
    max_completion_tokens=rules.count,
    stream_options=fields("include_usage include_obfuscation"),
    chat_template_kwargs=fields(enable_thinking=rules.flag, thinking=rules.flag, reasoning_effort=rules.text),
    n=one_of(1, because="each further answer multiplies the cost"),
    modalities=each(one_of("text", because=rules.PRICED_APART)),
    audio=refused(rules.PRICED_APART),
    prediction=refused(rules.PRICED_APART),
    web_search_options=refused(rules.HOSTED),
    **base.OPENAI_RULED,
)

_OPENAI_MODEL = re.compile(r"gpt-(?!oss)|o\d|chatgpt-")


def _adapt(options: Json, vendor: Vendor, purse_id: int, output: int) -> None:
    base.adapt_for_openai(options, vendor, purse_id)
    options.pop("n", None)  # newer models refuse even n=1
    # OpenAI's reasoning models refuse max_tokens, while many other servers silently ignore its successor.
    newer = vendor == "openai" or _OPENAI_MODEL.match(options["model"])
    options["max_completion_tokens" if newer else "max_tokens"] = output
    if options.get("stream"):
        options["stream_options"] = options.get("stream_options", {}) | {"include_usage": True}


class _Assembly(base.Assembly):
    def __init__(self, options: Json) -> None:
        self._wants_usage = bool(options.get("stream_options", {}).get("include_usage"))
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._calls: dict[int, tuple[Json, list[str]]] = {}
        self._finish_reason: str | None = None
        self._usage: Json | None = None

    def add(self, event: Json) -> bool:
        choices = event.get("choices")
        for choice in choices or ():
            if reason := choice.get("finish_reason"):
                self._finish_reason, self.finished = reason, True
            for name, piece in (choice.get("delta") or {}).items():
                if type(piece) is str:
                    self._texts[name].append(piece)
                elif name == "tool_calls":
                    for call in piece or ():
                        more = str((call.get("function") or {}).get("arguments") or "")  # or it is misshapen
                        index = call.get("index", len(self._calls))
                        self._calls.setdefault(index, (call, []))[1].append(more)
        if usage := event.get("usage"):
            # Some servers send a running count, which is final only once the answer is.
            self.finished |= not choices and bool(self._texts)
            self._usage = usage if self.finished else None
            return self._wants_usage or bool(choices)
        return True

    def answer(self) -> Json:
        message: Json = {name: "".join(pieces) for name, pieces in self._texts.items()} | {
            "role": "assistant"
        }
        if self._calls:
            message["tool_calls"] = [
                first | {"function": (first.get("function") or {}) | {"arguments": "".join(arguments)}}
                for first, arguments in self._calls.values()
            ]
        return {"choices": [{"message": message, "finish_reason": self._finish_reason}], "usage": self._usage}


CHAT = base.Api(
    name="chat",
    path="chat/completions",
    conversation="messages",
    rule=_request,
    output_fields=("max_completion_tokens", "max_tokens"),
    image_tokens=16_384,
    adapt=_adapt,
    usage=partial(base.openai_usage, prompt_name="prompt_tokens", output_name="completion_tokens"),
    assembly=_Assembly,
)
