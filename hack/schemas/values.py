"""Writes the chart's values.schema.json from the settings that the programs read, so that the two agree."""

import json
import re
from typing import Literal

from pydantic import Field, JsonValue

from grantry.api.fields import Model, ShortName, Size
from grantry.api.settings import Images, Settings
from hack.layout import ROOT
from hack.schemas.inlining import Schema, inlined

SCHEMA_PATH = ROOT / "charts/grantry/values.schema.json"

# What Helm lets through, the servers must be able to read: they would not start otherwise.
_URL = r"^https?://([^/@\s]+@)?([-\w.]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?([/?]\S*)?$"
_OCTET, _GROUP = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])", "[0-9a-fA-F]{1,4}"
_IPV4_NETWORK = rf"{_OCTET}(\.{_OCTET}){{3}}/(3[0-2]|[12]?[0-9])"
_NAMESPACE = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"


def _groups(most: int) -> str:
    return f"({_GROUP}(:{_GROUP}){{0,{most - 1}}})?" if most else ""


def _network_pattern() -> str:
    """An IPv6 address has eight groups, or at most seven around a `::`."""
    shortened = (f"{_groups(before)}::{_groups(7 - before)}" for before in range(8))
    ipv6 = "|".join((f"{_GROUP}(:{_GROUP}){{7}}", *shortened))
    return f"^({_IPV4_NETWORK}|({ipv6})/(12[0-8]|1[01][0-9]|[1-9]?[0-9]))$"


class Part(Model):
    resources: dict[str, JsonValue] = {}
    """Its container's requests and limits."""
    node_selector: dict[str, str] = {}
    """As in a pod."""
    tolerations: list[dict[str, JsonValue]] = []
    """As in a pod."""
    affinity: dict[str, JsonValue] = {}
    """As in a pod."""
    priority_class_name: str = ""
    """As in a pod."""


class Replicated(Part):
    replicas: int = Field(ge=1)
    """How many pods."""


class Proxy(Replicated):
    enabled: bool
    """Without it, runs reach no URL."""
    existing_ca_secret: str
    """A kubernetes.io/tls Secret with the authority that it signs with. Empty: a hook makes one."""


class Postgresql(Part):
    existing_secret: str
    """A Secret with controllerUrl, gatewayUrl, proxyUrl and clerkUrl. Empty: the chart runs a server."""
    size: Size
    """Of its volume. It cannot be changed here after the first install."""
    storage_class_name: str
    """For its volume. Empty: the cluster's default."""


class PrometheusObject(Model):
    enabled: bool
    """Needs the Prometheus operator's CRDs."""
    labels: dict[str, str]
    """Those that your Prometheus selects it by."""


class ServiceMonitor(PrometheusObject):
    interval: str = Field(pattern="^[0-9]+[sm]$")
    """Between scrapes."""


class Dashboards(Model):
    enabled: bool
    """Whether to make the ConfigMaps."""
    labels: dict[str, str]
    """Those that the sidecar selects them by."""
    annotations: dict[str, str]
    """Such as the one that names a folder."""
    namespace: str
    """Where to put them. Empty: in the release's."""


class Monitoring(Model):
    namespaces: list[ShortName]
    """Where Prometheus runs. Only these and the release's can reach the metrics."""
    service_monitor: ServiceMonitor
    """Has Prometheus scrape the servers."""
    prometheus_rule: PrometheusObject
    """The alerts."""
    dashboards: Dashboards
    """ConfigMaps for Grafana's sidecar."""


class Crds(Model):
    install: bool
    """They are upgraded with the chart, and kept when it is uninstalled."""


class ChartImages(Images):
    proxy: str
    """The egress proxy."""
    postgresql: str
    """For the chart's own server."""
    pull_policy: Literal["Always", "IfNotPresent", "Never"]
    """For all of Grantry's images."""


class Values(Settings):
    images: ChartImages
    """What `make images push` publishes, and PostgreSQL."""
    controller: Part
    """Reconciles the resources. The hooks' Jobs take its settings too."""
    gateway: Replicated
    """Relays and bills every model call."""
    proxy: Proxy
    """The runs' only way to a URL."""
    clerk: Replicated
    """Answers `kubectl grantry` from the database."""
    postgresql: Postgresql
    """Holds the ledger, the library and the runs' records."""
    monitoring: Monitoring
    """Prometheus and Grafana."""
    crds: Crds
    """The resources' definitions."""
    global_: dict[str, JsonValue] = Field({}, alias="global")  # Helm adds it to a subchart


def _strict(node: Schema) -> Schema:
    """Helm reads no CEL, and names a misspelt key only if unknown ones are refused."""
    if node.get("default") is None or "properties" in node:
        node.pop("default", None)
    for check in node.pop("x-kubernetes-validations", []):
        patterns = re.findall(r"matches\('(.*?)'\)", check["rule"])
        node.setdefault("allOf", []).extend({"pattern": pattern} for pattern in patterns)
    return node | {"additionalProperties": False} if "properties" in node else node


def values_schema() -> str:
    schema = inlined(Values, _strict)
    values = schema["properties"]
    del values["installation"]  # the chart fills it in
    for key in ("models", "datasets"):  # their names become file names
        values[key]["propertyNames"] = {"pattern": "^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$"}
    # A misspelt key here would cap nothing, or unfreeze nothing.
    values["tenants"]["propertyNames"] = {"pattern": f"^{_NAMESPACE}$"}
    values["acknowledgedSpending"]["propertyNames"] = {"pattern": f"^{_NAMESPACE}/[-a-z0-9.]+$"}
    for service in (values["models"]["additionalProperties"], *values["search"]["properties"].values()):
        service["properties"]["baseUrl"]["pattern"] = _URL
    values["egress"]["properties"]["clusterNetworks"]["items"]["pattern"] = _network_pattern()
    return json.dumps({"$schema": "http://json-schema.org/draft-07/schema#"} | schema, indent=2) + "\n"
