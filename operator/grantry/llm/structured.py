"""Gets an answer of a given shape from a model, or says why there is none."""

from functools import lru_cache

from openai import AsyncOpenAI, pydantic_function_tool
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam
from openai.types.shared_params import ResponseFormatJSONSchema
from pydantic import BaseModel, ValidationError

from grantry.llm.prompts import templates
from grantry.protocol.faults import describe

TRIES = 3

_prompts = templates(__package__)


class BadAnswerError(Exception):
    """The model's answer was malformed, refused or cut short."""


@lru_cache(maxsize=64)
def _response_format(shape: type[BaseModel]) -> ResponseFormatJSONSchema:
    schema = pydantic_function_tool(shape)["function"]["parameters"]
    return {"type": "json_schema", "json_schema": {"name": shape.__name__, "strict": True, "schema": schema}}


def _read[Shape: BaseModel](completion: ChatCompletion, shape: type[Shape]) -> Shape:
    if not completion.choices:
        raise BadAnswerError("the answer was empty")
    choice = completion.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise BadAnswerError(f"the model refused: {(choice.message.refusal or 'content filter')[:300]}")
    if choice.finish_reason == "length":
        raise BadAnswerError("the answer was cut short at the output limit")
    try:
        return shape.model_validate_json(choice.message.content or "")
    except ValidationError as error:
        raise BadAnswerError(f"the answer was malformed ({describe(error)})") from None


async def ask[Shape: BaseModel](
    client: AsyncOpenAI,
    model: str,
    messages: list[ChatCompletionMessageParam],
    shape: type[Shape],
    *,
    max_tokens: int,
) -> Shape:
    """Tells the model what was wrong and asks again, a few times. The provider's errors pass through."""
    correction: list[ChatCompletionMessageParam] = []
    for _ in range(TRIES):
        request = {
            "model": model,
            "messages": messages + correction,
            "response_format": _response_format(shape),
            "max_completion_tokens": max_tokens,
        }
        # `chat.completions.create` would first walk all of it by its type hints, at twice the cost.
        completion = await client.post("/chat/completions", body=request, cast_to=ChatCompletion)
        try:
            return _read(completion, shape)
        except BadAnswerError as error:
            problem = str(error)
        text = _prompts.get_template("again.md.j2").render(problem=problem)
        correction = [{"role": "user", "content": text}]
    raise BadAnswerError(f"after {TRIES} tries, {problem}")
