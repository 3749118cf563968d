"""Offers pydantic models to a model as tools. Their docstrings are what it reads about them."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from grantry.protocol.validation import describe


class BadCallError(Exception):
    """The call was not run. The model is told why."""


class _Terse(GenerateJsonSchema):
    """Every prompt pays for the definitions. Long string bounds also break servers that compile grammars."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": "string"}

    def generate_inner(self, schema: Any) -> dict[str, Any]:
        generated = super().generate_inner(schema)
        return {key: value for key, value in generated.items() if not key.startswith("x-")}


def _definition(name: str, tool: type[BaseModel]) -> dict[str, Any]:
    schema = tool.model_json_schema(schema_generator=_Terse)
    del schema["title"]
    function = {"name": name, "description": schema.pop("description"), "parameters": schema}
    return {"type": "function", "function": function}


def definitions(tools: Mapping[str, type[BaseModel]]) -> list[dict[str, Any]]:
    return [_definition(name, tool) for name, tool in tools.items()]


def parse[Tool: BaseModel](name: str, arguments: str, tools: Mapping[str, type[Tool]]) -> Tool:
    if name not in tools:
        raise BadCallError(f"there is no such tool; the tools are {', '.join(tools)}")
    try:
        return tools[name].model_validate_json(arguments.strip() or "{}")
    except ValidationError as error:
        raise BadCallError(describe(error)) from None
