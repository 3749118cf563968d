"""Gets an answer of a given shape from a model, or says why there is none."""

from functools import lru_cache
from typing import Any, Protocol

from pydantic import BaseModel, ValidationError

from grantry.llm.completions import as_text, read_completion
from grantry.llm.prompts import templates
from grantry.protocol.validation import describe

TRIES = 3
CHAT_PATH = "/chat/completions"

type Message = dict[str, Any]

_prompts = templates(__package__)


class Client(Protocol):
    """openai's `AsyncOpenAI` is one. Its `chat.completions.create` costs twice as much as this."""

    async def post(self, path: str, *, body: object, cast_to: type[bytes]) -> bytes: ...


class BadAnswerError(Exception):
    """The model's answer was malformed, refused or cut short."""


@lru_cache(maxsize=64)
def _response_format(shape: type[BaseModel]) -> dict[str, object]:
    from openai import pydantic_function_tool  # slow to import, and an inspector seldom needs it

    schema = pydantic_function_tool(shape)["function"]["parameters"]
    return {"type": "json_schema", "json_schema": {"name": shape.__name__, "strict": True, "schema": schema}}


def _read[Shape: BaseModel](body: bytes, shape: type[Shape]) -> Shape:
    if not (completion := read_completion(body)):
        raise BadAnswerError("the answer was empty")
    choice = completion.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise BadAnswerError(f"the model refused: {(choice.message.refusal or 'content filter')[:300]}")
    if choice.finish_reason == "length":
        raise BadAnswerError("the answer was cut short at the output limit")
    try:
        return shape.model_validate_json(as_text(choice.message.content))
    except ValidationError as error:
        raise BadAnswerError(f"the answer was malformed ({describe(error)})") from None


async def ask[Shape: BaseModel](
    client: Client,
    model: str,
    messages: list[Message],
    shape: type[Shape],
    *,
    max_tokens: int,
) -> Shape:
    """Tells the model what was wrong and asks again, a few times. The provider's errors pass through."""
    correction: list[Message] = []
    for _ in range(TRIES):
        request = {
            "model": model,
            "messages": messages + correction,
            "response_format": _response_format(shape),
            "max_completion_tokens": max_tokens,
        }
        try:
            return _read(await client.post(CHAT_PATH, body=request, cast_to=bytes), shape)
        except BadAnswerError as error:
            problem = str(error)
        text = _prompts.get_template("again.md.j2").render(problem=problem)
        correction = [{"role": "user", "content": text}]
    raise BadAnswerError(f"after {TRIES} tries, {problem}")
