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
        if "default" in field and field["type"] != "object":
            default = f"`{json.dumps(field['default'])}`"
        yield f"| `{path}.{name}` | {kind} | {default} | {field['description']} |"
        yield from _rows(item, f"{path}.{name}{brackets}")


def lines() -> Iterator[str]:
    yield "# API reference\n"
    yield "Every kind below is namespaced, in `grantry.dev/v1alpha1`, and listed by `kubectl get grantry`."
    yield "Each status also has `observedGeneration` and [`conditions`](calls.md#what-an-object-waits-for)."
    yield "The plugin makes one more kind for itself, the [Pass](plugin.md#how-a-pass-works).\n"
    yield "Amounts are dollars. The [CRDs](../charts/grantry/files/crds) have the bounds and the rules."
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
