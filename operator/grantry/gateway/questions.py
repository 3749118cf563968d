"""A client's request, checked, and the most that it can cost. No I/O."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from grantry.api.settings import ModelSettings
from grantry.gateway.apis.base import MOST_TOKENS, Api, Vendor
from grantry.gateway.apis.rules import Findings, ForbiddenError
from grantry.gateway.errors import RefusalError
from grantry.money.tariffs import Quote, Tariff
from grantry.protocol.json import Json

DEFAULT_OUTPUT = 16_384  # when neither the client nor the chart limits it
LEAST_OUTPUT = 16  # providers refuse less, and it is no answer
MOST_VALUES = 1_000_000  # parsed, each takes far more memory than its few bytes

# Tokens that the provider adds: a chat template's preamble, and its instructions for using tools.
_TEMPLATE_TOKENS = 256
_TOOL_TOKENS = 3_072
# This family is cheap by the token, and makes up for it by counting an image as many more.
_COSTLY_IMAGES, _COSTLY_IMAGE_TOKENS = "gpt-4o-mini", 48_169

# Valid in every API. It stands in for a known prefix while the rest of a body is parsed.
_PLACEHOLDER = b'{"role":"user","content":"\\u0000prefix"}'


class Prefix(NamedTuple):
    """The start of a conversation that was checked and recorded before. It has no images or documents."""

    text: bytes  # as JSON, with commas between them
    last: bytes | None  # the transcript's hash of the last
    long_cache: bool


@dataclass(slots=True)
class Question:
    api: Api
    options: Json  # every field but the conversation
    messages: list[bytes]  # the conversation after `prefix`, as JSON
    findings: Findings
    size: int
    prefix: Prefix | None = None

    def _text_bytes(self) -> int:
        return self.size - self.findings.encoded_bytes

    def quote(self, model: ModelSettings, tariff: Tariff) -> Quote:
        """No token is shorter than a byte, and a document's size says nothing of its tokens."""
        found = self.findings
        image_tokens = _COSTLY_IMAGE_TOKENS if _COSTLY_IMAGES in model.model else self.api.image_tokens
        prompt = self._text_bytes() + _TEMPLATE_TOKENS + found.has_tools * _TOOL_TOKENS
        prompt += found.images * image_tokens
        if found.documents:
            if tariff.context_window is None:
                message = "documents need the model's contextWindow, which the admin has not set"
                raise RefusalError(400, "forbidden_field", message, param=self.api.conversation)
            prompt = max(prompt, tariff.context_window)
        return tariff.quote(min(prompt, MOST_TOKENS), long_cache=found.long_cache)

    def wanted_output(self, model: ModelSettings, tariff: Tariff) -> int:
        for name in self.api.output_fields:
            if name in self.options:
                return min(
                    int(self.options[name]), model.max_output_tokens or tariff.context_window or MOST_TOKENS
                )
        wanted = model.max_output_tokens or DEFAULT_OUTPUT
        if window := tariff.context_window:
            # vLLM refuses a limit that does not fit beside the prompt, so ours should leave it room.
            return min(wanted, max(window - self._text_bytes() // 2 - _TEMPLATE_TOKENS, window // 16, 1))
        return wanted

    def body(self, model: ModelSettings, vendor: Vendor, purse_id: int, output: int | None) -> list[bytes]:
        """Written anew, so that the provider reads exactly what was checked. To count tokens, no `output`."""
        options = {name: value for name, value in self.options.items() if name not in self.api.output_fields}
        options["model"] = model.model
        if output is not None:
            self.api.adapt(options, vendor, purse_id, output)
        start = b'%b,"%b":[' % (orjson.dumps(options)[:-1], self.api.conversation.encode())
        if self.prefix:
            return [start, self.prefix.text, b",".join([b"", *self.messages]), b"]}"]
        return [start, b",".join(self.messages), b"]}"]


def parse(api: Api, body: bytes, prefixes: Iterable[Prefix] = ()) -> Question:
    """Skips the start of the conversation if that is, byte for byte, one of `prefixes`."""
    opening = b'"%b":[' % api.conversation.encode()
    start = body.find(opening) + len(opening)
    for prefix in prefixes:
        if body.startswith(prefix.text, start):
            # A refusal is left to the whole body, whose positions it must name.
            with contextlib.suppress(RefusalError):
                question = _parse(
                    api, b"".join((body[:start], _PLACEHOLDER, body[start + len(prefix.text) :]))
                )
                if question.messages[:1] == [_PLACEHOLDER]:
                    question.size += len(prefix.text) - len(question.messages.pop(0))
                    question.findings.long_cache |= prefix.long_cache
                    question.prefix = prefix
                    return question
    return _parse(api, body)


def _parse(api: Api, body: bytes) -> Question:
    if len(body) > MOST_VALUES and sum(map(body.count, b",[{")) > MOST_VALUES:
        raise RefusalError(413, "request_too_large", f"the body has over {MOST_VALUES:,} commas and brackets")
    findings = Findings()
    try:
        request = orjson.loads(body)
        api.rule(request, findings)
        conversation = request.pop(api.conversation)
        if type(conversation) is str:
            conversation = [{"role": "user", "content": conversation}]
        messages = list(map(orjson.dumps, conversation))
        options = {name: value for name, value in request.items() if value is not None}
        size = len(orjson.dumps(options)) + sum(map(len, messages)) + len(messages)
    except (orjson.JSONDecodeError, orjson.JSONEncodeError) as error:
        raise RefusalError(400, "invalid_json", f"the body is not valid JSON: {error}") from None
    except ForbiddenError as error:
        message = f"{error.field or 'the body'} {error}"
        raise RefusalError(400, "forbidden_field", message, param=error.field or None) from None
    return Question(api, options, messages, findings, size)
