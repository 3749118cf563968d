"""Turns a resource's model into its CustomResourceDefinition."""

from collections.abc import Iterator
from typing import Any

from grantry.api.resource import GROUP, VERSION, Column, Freeze, Resource

type Schema = dict[str, Any]

_SELECTABLE = (
    ("spec", "city"),
    ("spec", "call"),
    ("spec", "grant"),
    ("status", "phase"),
    ("status", "verdict"),
)


def _unwrapped(node: Schema, definitions: Schema) -> Schema:
    """Inlines a reference, and reads `X | None` as an optional X. The field's own keywords win."""
    node = dict(node)
    if reference := node.pop("$ref", None):
        return definitions[reference.rpartition("/")[2]] | node  # type: ignore[no-any-return]
    if choices := node.pop("anyOf", None):
        (choice,) = (choice for choice in choices if choice.get("type") != "null")
        return _unwrapped(choice, definitions) | node
    return node


def _pruned(default: Any) -> Any:
    if isinstance(default, dict):
        return {key: _pruned(item) for key, item in default.items() if item not in (None, [])}
    return [_pruned(item) for item in default] if isinstance(default, list) else default


def _structural(node: Schema, definitions: Schema, *, defaults: bool) -> Schema:
    """Rewrites JSON Schema into the subset that the API server takes."""
    node = _unwrapped(node, definitions)
    node.pop("title", None)
    default = node.pop("default", None)
    if defaults and default not in (None, [], {}):
        node["default"] = _pruned(default)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "exclusiveMinimum" in node:
        node |= {"minimum": node["exclusiveMinimum"], "exclusiveMinimum": True}
    for keyword in ("items", "additionalProperties"):
        if keyword in node:
            node[keyword] = _structural(node[keyword], definitions, defaults=defaults)
    if "properties" in node:
        node["properties"] = {
            name: _structural(child, definitions, defaults=defaults)
            for name, child in node["properties"].items()
        }
    return node


def _freeze_rules(freeze: Freeze, fields: list[str]) -> Iterator[Schema]:
    """On the root, where a rule can read the phase, and sees an optional field come or go."""
    thawed = ""
    if freeze.until:
        thawed = f"!has(oldSelf.status.phase) || oldSelf.status.phase in {list(freeze.until)} || "
    for field in fields:
        if field in freeze.raisable:
            rule, message = f"self.spec.{field} >= oldSelf.spec.{field}", "may only be raised"
        elif field not in freeze.editable:
            new, old = f"self.spec.{field}", f"oldSelf.spec.{field}"
            rule, message = f"(has({new}) ? has({old}) && {new} == {old} : !has({old}))", "cannot change"
        else:
            continue
        yield {
            "rule": thawed + rule,
            "message": f"{message} once {freeze.when}",
            "fieldPath": f".spec.{field}",
        }


def schema(resource: type[Resource]) -> Schema:
    source = resource.model_json_schema()
    spec = _structural(source["properties"]["spec"], source["$defs"], defaults=True)
    status = _structural(source["properties"]["status"], source["$defs"], defaults=False)
    # To kstatus an object with no status looks healthy, so a new one starts out of date.
    status |= {"description": "What the controller last saw.", "default": {"observedGeneration": -1}}
    root = {
        "description": source["description"],
        "type": "object",
        "required": ["spec"],
        "properties": {"spec": spec} | ({"status": status} if resource.reconciled else {}),
    }
    if resource.freeze:
        root["x-kubernetes-validations"] = list(_freeze_rules(resource.freeze, list(spec["properties"])))
    return root


def _selectable(root: Schema) -> Iterator[Schema]:
    """For `--field-selector`, so that a reader need not fetch a namespace's whole history."""
    for part, field in _SELECTABLE:
        if root["properties"].get(part, {}).get("properties", {}).get(field, {}).get("type") == "string":
            yield {"jsonPath": f".{part}.{field}"}


def definition(resource: type[Resource]) -> Schema:
    root = schema(resource)
    columns = (*resource.columns, Column("Age", ".metadata.creationTimestamp", "date"))
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{resource.plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": resource.__name__,
                "singular": resource.__name__.lower(),
                "plural": resource.plural,
                "shortNames": list(resource.short_names),
                "categories": ["grantry"] if resource.reconciled else [],
            },
            "versions": [
                {
                    "name": VERSION,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}} if resource.reconciled else {},
                    "additionalPrinterColumns": [
                        {
                            "name": each.name,
                            "type": each.type,
                            "jsonPath": each.path,
                            "priority": int(each.wide),
                        }
                        for each in columns
                    ],
                    "selectableFields": list(_selectable(root)),
                    "schema": {"openAPIV3Schema": root},
                }
            ],
        },
    }
