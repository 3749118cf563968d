"""Writes the chart's values.schema.json from the settings that the programs read, so that the two agree."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, JsonValue

from grantry.api.fields import Model, Size
from grantry.api.settings import Images, Settings

SCHEMA_PATH = Path(__file__).parents[1] / "charts/grantry/values.schema.json"


class Part(Model):
    resources: dict[str, JsonValue] = {}
    node_selector: dict[str, str] = {}
    tolerations: list[dict[str, JsonValue]] = []
    affinity: dict[str, JsonValue] = {}
    priority_class_name: str = ""


class Replicated(Part):
    replicas: int = Field(ge=1)


class Proxy(Replicated):
    enabled: bool
    existing_ca_secret: str


class Postgresql(Part):
    existing_secret: str
    size: Size
    storage_class_name: str


class Crds(Model):
    install: bool


class ChartImages(Images):
    proxy: str
    postgresql: str
    pull_policy: Literal["Always", "IfNotPresent", "Never"]


class Values(Settings):
    images: ChartImages
    controller: Part
    gateway: Replicated
    proxy: Proxy
    clerk: Replicated
    postgresql: Postgresql
    crds: Crds
    global_: dict[str, JsonValue] = Field({}, alias="global")  # Helm adds it to a subchart


def _for_helm(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Inlined and strict, so that Helm's errors name the one key that is wrong, misspelt ones included."""
    if "$ref" in node:
        return _for_helm(definitions[node["$ref"].rpartition("/")[2]], definitions)
    if {"type": "null"} in node.get("anyOf", []):
        return _for_helm(node["anyOf"][0], definitions)
    schema = {key: value for key, value in node.items() if key not in ("title", "default", "description")}
    for check in schema.pop("x-kubernetes-validations", []):
        schema["allOf"] = [
            {"pattern": pattern} for pattern in re.findall(r"matches\('(.*?)'\)", check["rule"])
        ]
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _for_helm(schema[key], definitions)
    if "properties" in schema:
        schema["properties"] = {
            key: _for_helm(value, definitions) for key, value in node["properties"].items()
        }
        schema["additionalProperties"] = False
    return schema


def values_schema() -> str:
    generated = Values.model_json_schema()
    definitions = generated.pop("$defs")
    schema = _for_helm(generated, definitions)
    values = schema["properties"]
    del values["installation"]  # the chart fills it in
    for key in ("models", "datasets"):  # their names become file names
        values[key]["propertyNames"] = {"pattern": "^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$"}
    values["models"]["additionalProperties"]["properties"]["baseUrl"]["pattern"] = r"^https?://\S+$"
    values["egress"]["properties"]["clusterNetworks"]["items"]["pattern"] = "^[0-9a-fA-F.:]+/[0-9]{1,3}$"
    return json.dumps({"$schema": "http://json-schema.org/draft-07/schema#"} | schema, indent=2) + "\n"


if __name__ == "__main__":
    SCHEMA_PATH.write_text(values_schema())
