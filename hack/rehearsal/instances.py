"""Makes up a value for a JSON schema, in the subset that structured outputs allow, patterns apart."""

import math
from typing import Any

Schema = dict[str, Any]
FORMATS = {
    "date": "2025-01-01",
    "date-time": "2025-01-01T00:00:00Z",
    "duration": "PT1M",
    "email": "rehearsal@example.org",
    "time": "00:00:00Z",
    "uri": "https://example.org/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def instance(schema: Schema | bool, root: Schema | None = None) -> Any:
    """The least that the schema asks for, so that one which refers to itself still ends."""
    if isinstance(schema, bool):
        return None
    root = root or schema
    if "$ref" in schema:
        target = root
        for key in schema["$ref"].split("/")[1:]:
            target = target[key]
        return instance(target, root)
    if "const" in schema or "enum" in schema:
        return schema["const"] if "const" in schema else schema["enum"][0]
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return None if {"type": "null"} in choices else instance(choices[0], root)
    kind = schema.get("type", "object" if "properties" in schema else "null")
    match kind if isinstance(kind, str) else kind[0]:
        case "object":
            properties = schema.get("properties", {})
            return {name: instance(properties.get(name, True), root) for name in schema.get("required", [])}
        case "array":
            items = schema.get("prefixItems") or [schema.get("items", True)] * schema.get("minItems", 0)
            return [instance(item, root) for item in items]
        case "string":
            text = FORMATS.get(schema.get("format", ""), "rehearsal")
            return text.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]
        case "integer" | "number":
            return _number(schema)
        case "boolean":
            return False
    return None


def _number(schema: Schema) -> float:
    low: float = max(schema.get(bound, -math.inf) for bound in ("minimum", "exclusiveMinimum"))
    high: float = min(schema.get(bound, math.inf) for bound in ("maximum", "exclusiveMaximum"))
    step: float = schema.get("multipleOf", 1)
    nearest = math.floor(min(max(0, low), high) / step) * step
    excluded = (schema.get("exclusiveMinimum"), schema.get("exclusiveMaximum"))
    fitting = (each for each in (nearest, nearest + step, nearest - step) if low <= each <= high)
    return next((each for each in fitting if each not in excluded), (low + high) / 2)
