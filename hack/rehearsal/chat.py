"""A Chat Completions request as the script reads it, and the script's reply."""

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import BaseModel, Field, PositiveInt

CHARACTERS_PER_TOKEN = 4


def tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


class Message(BaseModel):
    role: str
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(str(part.get("text", "")) for part in self.content)
        return self.content or ""

    @property
    def data(self) -> list[Any]:
        """The JSON in each of the message's `<data>` fences."""
        found = []
        for fenced in re.findall(r"<data>\n([^<]*)</data>", self.text):
            with suppress(ValueError):
                found.append(json.loads(fenced))
        return found

    def about(self, key: str) -> dict[str, Any]:
        """The first fenced object that has this key."""
        return next((each for each in self.data if isinstance(each, dict) and key in each), {})

    def dollars(self, pattern: str) -> float | None:
        """The amount that stands where the pattern has {}."""
        found = re.search(pattern.format(r"\$([0-9,]+(?:\.[0-9]+)?)"), self.text)
        return float(found[1].replace(",", "")) if found else None


class Function(BaseModel):
    name: str
    parameters: dict[str, Any] = {"type": "object"}


class Tool(BaseModel):
    function: Function | None = None


class Shape(BaseModel):
    name: str = ""
    definition: dict[str, Any] = Field({"type": "object"}, alias="schema")


class ResponseFormat(BaseModel):
    type: str = "text"
    json_schema: Shape = Shape.model_validate({})


class Chat(BaseModel):
    model: str
    messages: list[Message] = Field(min_length=1)
    tools: list[Tool] | None = None
    tool_choice: str | Tool | None = None
    response_format: ResponseFormat | None = None
    max_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None
    n: int | None = Field(None, ge=1, le=128)
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None

    @property
    def shape(self) -> Shape | None:
        wanted = self.response_format
        return wanted.json_schema if wanted and wanted.type != "text" else None

    @property
    def functions(self) -> dict[str, Function]:
        return {tool.function.name: tool.function for tool in self.tools or [] if tool.function}

    @property
    def briefing(self) -> Message:
        """Everything that the system and the user have said, as one message."""
        said = (each.text for each in self.messages if each.role not in ("assistant", "tool"))
        return Message(role="user", content="\n".join(said))

    @property
    def prompt_tokens(self) -> int:
        calls = [call.get("function") for each in self.messages for call in each.tool_calls or []]
        extras = [*calls, *(each.parameters for each in self.functions.values())]
        return sum(tokens(each.text) + 3 for each in self.messages) + sum(
            tokens(str(each)) for each in extras
        )


@dataclass(frozen=True)
class Reply:
    text: str = ""
    tool: str = ""
    arguments: str = ""
    refused: bool = False
    cut_short: bool = False

    @classmethod
    def calling(cls, text: str, tool: str, /, **arguments: Any) -> Self:
        return cls(text, tool, json.dumps(arguments))

    @property
    def tokens(self) -> int:
        return tokens(self.text + self.arguments)

    def within(self, limit: int | None) -> Self:
        """What is left of the reply under a cap on output tokens."""
        if limit is None or self.tokens <= limit:
            return self
        room = limit * CHARACTERS_PER_TOKEN
        arguments = self.arguments[: max(0, room - len(self.text))]
        tool = self.tool if arguments else ""
        return replace(self, text=self.text[:room], tool=tool, arguments=arguments, cut_short=True)
