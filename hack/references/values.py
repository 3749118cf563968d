"""docs/values.md, from the chart's schema and defaults."""

import json
from collections.abc import Iterator
from typing import Any

import yaml

from hack.schemas.values import SCHEMA_PATH, values_schema


def _rows(node: dict[str, Any], path: str, defaults: dict[str, Any]) -> Iterator[str]:
    for name, field in node["properties"].items():
        inner, default = field.get("additionalProperties"), defaults.get(name, field.get("default"))
        reference = field.get("properties", {}).keys() == {"name", "key"}
        kind = "{name, key}" if reference else ", ".join(field.get("enum", [field["type"]]))
        shown = "" if default is None or "properties" in field else f"`{json.dumps(default)}`"
        shown = shown or ("required" if name in node.get("required", []) and name not in defaults else "")
        yield f"| `{path}{name}` | {kind} | {shown} | {' '.join(field.get('description', '').split())} |"
        if "properties" in field and not reference:
            yield from _rows(field, f"{path}{name}.", default or {})
        elif inner and "properties" in inner:
            yield from _rows(inner, f"{path}{name}.NAME.", {})


def lines() -> Iterator[str]:
    schema = json.loads(values_schema())
    del schema["properties"]["global"]
    yield "# Chart values\n"
    yield "Amounts are dollars. `{name, key}` names a key of a Secret in the release's namespace."
    yield "[values.yaml](../charts/grantry/values.yaml) has examples.\n"
    yield "| Value | Type | Default | Meaning |\n|---|---|---|---|"
    yield from _rows(schema, "", yaml.safe_load(SCHEMA_PATH.with_name("values.yaml").read_text()))
