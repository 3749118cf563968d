"""Writes the CRDs, the chart's schema and the API reference. With --check, fails if they are out of date."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml

from grantry.api import crds
from grantry.api.kinds import DEFINED, RESOURCES
from hack.values_schema import SCHEMA_PATH, values_schema

ROOT = Path(__file__).parent.parent
NOTICE = "Generated from operator/grantry/api by `make generate`. Do not edit."


def _rows(node: crds.Schema, path: str) -> Iterator[str]:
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


def _reference() -> Iterator[str]:
    yield f"<!-- {NOTICE} -->\n# API reference\n"
    yield "Every kind is namespaced, in `grantry.dev/v1alpha1`, and listed by `kubectl get grantry`."
    yield "Amounts are dollars. Bounds and cross-field rules are in `crds/`."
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


def generated_files() -> dict[Path, str]:
    files = {ROOT / "docs/api.md": "\n".join(_reference()) + "\n", SCHEMA_PATH: values_schema()}
    for resource in DEFINED:
        # Through JSON, so that shared parts are written out and not as YAML aliases.
        definition = json.loads(json.dumps(crds.definition(resource)))
        text = f"# {NOTICE}\n{yaml.safe_dump(definition, sort_keys=False, width=110)}"
        for folder in ("crds", "charts/grantry/files/crds"):
            files[ROOT / folder / f"{resource.plural}.yaml"] = text
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    stale = {
        path: text
        for path, text in generated_files().items()
        if not path.exists() or path.read_text() != text
    }
    if check and stale:
        sys.exit(
            f"Out of date; run `make generate`: {', '.join(str(path.relative_to(ROOT)) for path in stale)}"
        )
    for path, text in stale.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main()
