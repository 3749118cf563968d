"""A model's JSON Schema as one tree: the API server takes no references, and Helm's errors hide in them."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

type Schema = dict[str, Any]


def inlined(model: type[BaseModel], rewrite: Callable[[Schema], Schema]) -> Schema:
    """With no titles, and `X | None` read as an optional X. `rewrite` gets each node after its children."""
    source = model.model_json_schema()
    definitions = source.pop("$defs", {})

    def resolved(node: Schema) -> Schema:
        """A field's own keywords win over its type's."""
        node = dict(node)
        if reference := node.pop("$ref", None):
            return resolved(definitions[reference.rpartition("/")[2]]) | node
        if choices := node.pop("anyOf", None):
            (choice,) = (choice for choice in choices if choice.get("type") != "null")
            return resolved(choice) | node
        return node

    def visit(node: Schema) -> Schema:
        node = resolved(node)
        node.pop("title", None)
        for keyword in ("items", "additionalProperties"):
            if isinstance(node.get(keyword), dict):
                node[keyword] = visit(node[keyword])
        if "properties" in node:
            node["properties"] = {name: visit(child) for name, child in node["properties"].items()}
        return rewrite(node)

    return visit(source)
