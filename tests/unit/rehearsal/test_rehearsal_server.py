"""The wire format, as the openai client reads it."""

from datetime import datetime
from typing import Literal

import openai
import pytest
from pydantic import BaseModel, Field

from grantry.deliberation.shapes import Assessment
from grantry.llm.structured import BadAnswerError, ask

HELLO = [{"role": "user", "content": [{"type": "text", "text": "Hello. <data>\nnot JSON</data>"}]}]


class Tree(BaseModel):
    colour: Literal["red", "black"]
    name: str = Field(min_length=12, max_length=20)
    height: int = Field(gt=3, multiple_of=5)
    share: float = Field(gt=0, lt=1)
    debt: int = Field(lt=0)
    planted: datetime
    tags: list[bool] = Field(min_length=2)
    children: list["Tree"]
    parent: "Tree | None"


class Response(BaseModel):
    """Shares its name with the investigators' shape."""

    answer: str


@pytest.mark.parametrize("shape", [Tree, Response])
async def test_an_unknown_schema_gets_a_valid_instance(rehearsal, shape):
    assert isinstance(await ask(rehearsal, "rehearsal", HELLO, shape, max_tokens=500), shape)


@pytest.mark.parametrize("cap", ["max_tokens", "max_completion_tokens"])
async def test_an_output_cap_cuts_the_answer(rehearsal, cap):
    whole = await rehearsal.chat.completions.create(model="rehearsal", messages=HELLO)
    cut = await rehearsal.chat.completions.create(model="rehearsal", messages=HELLO, **{cap: 3})
    assert (whole.choices[0].finish_reason, cut.choices[0].finish_reason) == ("stop", "length")
    assert cut.usage.completion_tokens == 3 < whole.usage.completion_tokens
    assert whole.choices[0].message.content.startswith(cut.choices[0].message.content)


@pytest.mark.parametrize(
    "extra", [{}, {"tools": [openai.pydantic_function_tool(Tree)], "tool_choice": "required"}]
)
async def test_a_stream_says_the_same_and_both_are_tallied(rehearsal, extra):
    request = {"model": "rehearsal", "messages": HELLO, **extra}
    whole = await rehearsal.chat.completions.parse(**request)
    async with rehearsal.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
        streamed = await stream.get_final_completion()

    def said(completion):
        message = completion.choices[0].message
        return message.content or [call.function.parsed_arguments for call in message.tool_calls]

    assert said(streamed) == said(whole)
    assert streamed.usage == whole.usage
    tally = await rehearsal.get(str(rehearsal.base_url.join("/tally")), cast_to=object)
    used = whole.usage.model_dump(exclude_none=True)
    assert tally == {"rehearsal": {"requests": 2} | {name: 2 * count for name, count in used.items()}}


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        ("rehearsal-malformed", BadAnswerError, "malformed"),
        ("rehearsal-refusing", BadAnswerError, "refused"),
        ("rehearsal-truncated", BadAnswerError, "cut short"),
        ("rehearsal-down", openai.InternalServerError, "503"),
    ],
)
async def test_it_misbehaves_by_name(rehearsal, model, error, message):
    with pytest.raises(error, match=message):
        await ask(rehearsal, model, HELLO, Assessment, max_tokens=500)


async def test_the_slow_model_keeps_its_caller_waiting(rehearsal):
    with pytest.raises(openai.APITimeoutError):
        await rehearsal.chat.completions.create(model="rehearsal-slow", messages=HELLO, timeout=0.2)


async def test_a_bad_request_names_its_fault(rehearsal):
    with pytest.raises(openai.BadRequestError, match="messages"):
        await rehearsal.chat.completions.create(model="rehearsal", messages=[])


@pytest.mark.parametrize(
    ("mood", "error", "bills"),
    [("limit", openai.RateLimitError, 0), ("cut", openai.APIConnectionError, 1)],
)
async def test_the_moody_model_misbehaves_when_told_to_and_bills_what_it_began(rehearsal, mood, error, bills):
    moods = str(rehearsal.base_url.join("/moods"))
    await rehearsal.post(moods, body={"mood": mood, "seconds": 30}, cast_to=object)
    with pytest.raises(error):
        await rehearsal.chat.completions.create(model="rehearsal-moody", messages=HELLO)
    tally = await rehearsal.get(moods, cast_to=object)
    assert ([bill["mood"] for bill in tally["bills"]], tally["limited"]) == ([mood] * bills, 1 - bills)
