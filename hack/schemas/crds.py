"""Turns a resource's model into its CustomResourceDefinition."""

from collections.abc import Iterator
from typing import Any

from grantry.api.resource import GROUP, VERSION, Column, Freeze, Resource
from hack.schemas.inlining import Schema, inlined

_SELECTABLE = (
    ("spec", "city"),
    ("spec", "call"),
    ("spec", "grant"),
    ("status", "phase"),
    ("status", "verdict"),
)


def _pruned(default: Any) -> Any:
    if isinstance(default, dict):
        return {key: _pruned(item) for key, item in default.items() if item not in (None, [])}
    return [_pruned(item) for item in default] if isinstance(default, list) else default


def _structural(node: Schema) -> Schema:
    """Rewrites JSON Schema into the subset that the API server takes."""
    if (default := node.pop("default", None)) not in (None, [], {}):
        node["default"] = _pruned(default)
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "exclusiveMinimum" in node:
        node |= {"minimum": node["exclusiveMinimum"], "exclusiveMinimum": True}
    return node


def _without_default(node: Schema) -> Schema:
    """A status holds only what the controller wrote."""
    return _structural(node | {"default": None})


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
    source = inlined(resource, _structural)
    spec = source["properties"]["spec"]
    status = inlined(resource, _without_default)["properties"]["status"]
    # To kstatus an object with no status looks healthy, so a new one starts out of date.
    status |= {"description": "What the controller last saw.", "default": {"observedGeneration": -1}}
    # The controller writes a status whole. Tracking who owns each field would double what a write costs.
    status["x-kubernetes-map-type"] = "atomic"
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
