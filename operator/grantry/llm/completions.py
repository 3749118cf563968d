"""A chat completion, without openai's types: importing them takes longer than the rest of a pod's start."""

import json

from pydantic import BaseModel, Field, JsonValue


class _Function(BaseModel):
    name: str | None = None
    arguments: JsonValue = None


class _Call(BaseModel):
    id: str | None = None
    function: _Function = _Function()


class _Message(BaseModel):
    content: JsonValue = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None


class Completion(BaseModel):
    """A compatible server may leave out any part of it."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def read_completion(body: bytes) -> Completion | None:
    try:
        # JSON can carry a lone surrogate, and UTF-8 cannot.
        clean = json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace")
        return Completion.model_validate_json(clean)
    except ValueError:
        return None


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value) if value is not None else ""


def error_field(body: bytes, name: str) -> object:
    try:
        return json.loads(body)["error"][name]
    except (ValueError, LookupError, TypeError):
        return None


def is_transient(status: int, code: object) -> bool:
    """Whether a refusal only asks for patience, and says nothing about the model."""
    return (status == 429 and code != "insufficient_quota") or code == "ledger_unavailable"
