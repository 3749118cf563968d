"""docs/api.md, from the resources' models."""

import json
from collections.abc import Iterator

from grantry.api.kinds import RESOURCES
from hack.schemas import crds
from hack.schemas.inlining import Schema


def _rows(node: Schema, path: str) -> Iterator[str]:
    for name, field in node.get("properties", {}).items():
        if name in ("conditions", "observedGeneration", "printed"):
            continue
        item, brackets = (field["items"], "[]") if field["type"] == "array" else (field, "")
        kind = ", ".join(item.get("enum", [item["type"] + brackets]))
        default = "required" if name in node.get("required", []) and path.startswith("spec") else ""
        if "default" in field and item["type"] != "object":
            default = f"`{json.dumps(field['default'])}`"
        yield f"| `{path}.{name}` | {kind} | {default} | {field['description']} |"
        yield from _rows(item, f"{path}.{name}{brackets}")


def lines() -> Iterator[str]:
    yield "# API reference\n"
    yield "Every kind is namespaced, in `grantry.dev/v1alpha1`, and listed by `kubectl get grantry`."
    yield "Amounts are dollars. Bounds and cross-field rules are in the [CRDs](../charts/grantry/files/crds)."
    for resource in RESOURCES:
        schema = crds.schema(resource)
        yield f"\n## {resource.__name__}\n"
        yield f"{schema['description']} Short name: `{resource.short_names[0]}`.\n"
        if freeze := resource.freeze:
            free = ", ".join(f"`{field}`" for field in (*freeze.raisable, *freeze.editable))
            yield f"The spec is frozen once {freeze.when}." + (f" Except: {free}.\n" if free else "\n")
        yield "| Field | Type | Default | Meaning |\n|---|---|---|---|"
        for part in ("spec", "status"):
            yield from _rows(schema["properties"][part], part)
