"""OpenAI's Responses, without the state that it can keep."""

from functools import partial
from typing import Any

from grantry.gateway.apis import base, rules
from grantry.gateway.apis.base import Vendor
from grantry.gateway.apis.rules import any_object, by_type, each, fields, one_of, refused
from grantry.protocol.json import Json

_STORED = refused(rules.STORED)
_image = fields(
    "type detail", image_url=rules.image_url, file_id=_STORED, prompt_cache_breakpoint=base.cache_breakpoint
)
_content = each(
    by_type(
        {
            "input_text": fields("type text", prompt_cache_breakpoint=base.cache_breakpoint),
            "output_text": fields("type text annotations logprobs parsed"),
            "refusal": fields("type refusal"),
            "encrypted_content": fields("type encrypted_content"),
            "input_image": _image,
            "input_file": fields(
                "type detail filename",
                file_data=rules.document_data,
                file_id=_STORED,
                file_url=refused(rules.BY_URL),
                prompt_cache_breakpoint=base.cache_breakpoint,
            ),
        },
        because="only text, images and files have a known price",
    ),
    or_text=True,
)
_local = by_type({"local": any_object}, because=rules.HOSTED)
_CLIENT_TOOLS = {"function": any_object, "custom": any_object}
_tools = rules.tool_list(
    by_type(
        _CLIENT_TOOLS
        | {
            "namespace": fields(closed=False, tools=each(by_type(_CLIENT_TOOLS, because=rules.HOSTED))),
            "apply_patch": any_object,
            "local_shell": any_object,
            "shell": fields(closed=False, required="environment", environment=_local),
            "tool_search": fields(
                closed=False, required="execution", execution=one_of("client", because=rules.HOSTED)
            ),
        },
        because=rules.HOSTED,
    )
)


def _reasoning(item: Any, _: rules.Findings) -> None:
    if item.get("id") and not (item.get("encrypted_content") or item.get("content")):
        reason = (
            "is required, since nothing is stored: ask for it with include: [reasoning.encrypted_content]"
        )
        raise rules.ForbiddenError(reason, "encrypted_content")


_output = fields(closed=False, output=_content)
_item = by_type(
    {
        "message": fields(closed=False, required="role content", content=_content),
        "agent_message": fields(closed=False, required="content", content=_content),
        "reasoning": _reasoning,
        "function_call": any_object,
        "function_call_output": _output,
        "custom_tool_call": any_object,
        "custom_tool_call_output": _output,
        "apply_patch_call": any_object,
        "apply_patch_call_output": any_object,
        "local_shell_call": any_object,
        "local_shell_call_output": any_object,
        "shell_call": fields(closed=False, environment=_local),
        "shell_call_output": any_object,
        "tool_search_call": any_object,
        "tool_search_output": fields(closed=False, tools=_tools),
        "current_time_reminder": any_object,
        "configuration_update": fields("type id text", reasoning=fields("effort")),
        "additional_tools": fields(closed=False, tools=_tools),
    },
    default="message",
    because="only messages, reasoning and the client's own tool calls may be input",
)
_choice = dict.fromkeys(("function", "custom", "apply_patch", "shell", "allowed_tools"), any_object)
_request = fields(
    f"{base.OPENAI_FREE} client_metadata include max_tool_calls stream_options text truncation",
    required="input",
    input=each(_item, or_text=True),
    instructions=rules.text,
    tools=_tools,
    tool_choice=rules.or_text(by_type(_choice, because=rules.HOSTED)),
    max_output_tokens=rules.count,
    reasoning=fields(
        "context effort generate_summary summary", mode=one_of("standard", because=rules.PRICED_APART)
    ),
    background=one_of(False, because=rules.STORED),
    context_management=refused(rules.PRICED_APART),
    conversation=_STORED,
    previous_response_id=_STORED,
    prompt=_STORED,
    **base.OPENAI_RULED,
)


def _adapt(options: Json, vendor: Vendor, purse_id: int, output: int) -> None:
    base.adapt_for_openai(options, vendor, purse_id)
    options |= {"store": False, "max_output_tokens": output}


class _Assembly(base.Assembly):
    def __init__(self, options: Json) -> None:
        self._items: list[Json] = []
        self._unfinished: list[str] = []
        self._response: Json = {}

    def add(self, event: Json) -> bool:
        match event["type"]:
            case "response.completed" | "response.incomplete" | "response.failed":
                self._response, self.finished = dict(event["response"]), True
            case "response.output_item.done":
                self._items.append(event["item"])
                self._unfinished.clear()
            case _ if type(piece := event.get("delta")) is str:
                self._unfinished.append(piece)
        return True

    def answer(self) -> Json:
        output = self._response.get("output") or self._items
        if self._unfinished and not self.finished:
            content = [{"type": "output_text", "text": "".join(self._unfinished)}]
            output = [*output, {"type": "message", "role": "assistant", "content": content}]
        return self._response | {"output": output}


RESPONSES = base.Api(
    name="responses",
    path="responses",
    conversation="input",
    rule=_request,
    output_fields=("max_output_tokens",),
    image_tokens=16_384,
    adapt=_adapt,
    usage=partial(base.openai_usage, prompt_name="input_tokens", output_name="output_tokens"),
    assembly=_Assembly,
)
