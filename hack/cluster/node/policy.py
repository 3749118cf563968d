"""NetworkPolicies as nftables rules. Pure.

Every packet between pods crosses the node's forward hook, after a Service's address has been replaced by
a pod's. A connection must pass its source's `from_pod` chain and its destination's `to_pod` chain. Both end
in `drop`, so an address that is not known to be a pod's gets nothing.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from ipaddress import ip_network
from itertools import product
from typing import Any

from hack.cluster.node.plan import POD_CIDR

Object = dict[str, Any]
TABLE = "inet network_policy"
REMOVE_TABLE = f"add table {TABLE}\ndelete table {TABLE}\n"


@dataclass(frozen=True)
class Endpoint:
    """A pod that has an address."""

    ip: str
    namespace: str
    labels: dict[str, str]
    namespace_labels: dict[str, str]
    ports: list[Object] = field(default_factory=list)


@dataclass(frozen=True)
class Direction:
    policy_type: str
    peers_key: str
    own: str
    other: str


INGRESS = Direction("Ingress", "from", own="ip daddr", other="ip saddr")
EGRESS = Direction("Egress", "to", own="ip saddr", other="ip daddr")


def selects(selector: Object, labels: dict[str, str]) -> bool:
    def holds(expression: Object) -> bool:
        key, operator = str(expression["key"]), str(expression["operator"])
        if operator in ("In", "NotIn"):
            return (labels.get(key) in expression["values"]) == (operator == "In")
        return (key in labels) == (operator == "Exists")

    wanted = selector.get("matchLabels", {})
    return wanted.items() <= labels.items() and all(map(holds, selector.get("matchExpressions", [])))


def _chosen(peer: Object, namespace: str, pods: list[Endpoint]) -> list[Endpoint]:
    if "namespaceSelector" in peer:
        pods = [pod for pod in pods if selects(peer["namespaceSelector"], pod.namespace_labels)]
    else:
        pods = [pod for pod in pods if pod.namespace == namespace]
    return [pod for pod in pods if selects(peer.get("podSelector", {}), pod.labels)]


def _among(match: str, addresses: Iterable[str]) -> list[str]:
    """A match for the addresses; none if there are none, as nothing can match."""
    listed = ", ".join(sorted(addresses))
    return [f"{match} {{ {listed} }}"] if listed else []


def _peer_matches(peer: Object, namespace: str, pods: list[Endpoint], match: str) -> list[str]:
    if "ipBlock" not in peer:
        return _among(match, (pod.ip for pod in _chosen(peer, namespace, pods)))
    block = ip_network(peer["ipBlock"]["cidr"], strict=False)
    holes = (f" {match} != {ip_network(hole, strict=False)}" for hole in peer["ipBlock"].get("except", []))
    return [f"{match} {block}{''.join(holes)}"] if block.version == 4 else []


def _port_matches(port: Object, pods: list[Endpoint]) -> list[str]:
    protocol, number = port.get("protocol", "TCP"), port.get("port")
    if number is None:
        return [f"meta l4proto {protocol.lower()}"]
    if isinstance(number, int):
        last = port.get("endPort", number)
        return [f"{protocol.lower()} dport {number}" + (f"-{last}" if last != number else "")]
    named = {  # a name means whatever number each destination gives it
        f"{pod.ip} . {declared['containerPort']}"
        for pod in pods
        for declared in pod.ports
        if declared.get("name") == number and declared.get("protocol", "TCP") == protocol
    }
    return _among(f"ip daddr . {protocol.lower()} dport", named)


def _allowed(direction: Direction, policies: list[Object], pods: list[Endpoint]) -> Iterator[str]:
    unrestricted = {pod.ip for pod in pods}
    for policy in policies:
        spec, namespace = policy["spec"], policy["metadata"]["namespace"]
        if direction.policy_type not in spec["policyTypes"]:
            continue
        subjects = {pod.ip for pod in _chosen(spec, namespace, pods)}
        unrestricted -= subjects
        for own, rule in product(
            _among(direction.own, subjects), spec.get(direction.policy_type.lower(), [])
        ):
            # A rule that names no peers, or no ports, allows all of them.
            peers = [
                _peer_matches(peer, namespace, pods, direction.other)
                for peer in rule.get(direction.peers_key, [])
            ] or [[""]]
            ports = [_port_matches(port, pods) for port in rule.get("ports", [])] or [[""]]
            for some_peers, some_ports in product(peers, ports):
                yield from (" ".join(filter(None, parts)) for parts in product([own], some_peers, some_ports))
    yield from _among(direction.own, unrestricted)


def ruleset(policies: list[Object], pods: list[Endpoint]) -> str:
    """A script for `nft -f` that replaces the whole table in one transaction."""
    replies = "ct state established,related accept"
    to_itself = _among("ip saddr . ip daddr", (f"{pod.ip} . {pod.ip}" for pod in pods))
    chains = {
        "from_pod": [*(f"{match} return" for match in _allowed(EGRESS, policies, pods)), "drop"],
        "to_pod": [*(f"{match} return" for match in _allowed(INGRESS, policies, pods)), "drop"],
        "forward": [
            "type filter hook forward priority filter",
            replies,
            *(f"{match} accept" for match in to_itself),
            "jump from_pod",
            f"ip daddr {POD_CIDR} jump to_pod",
        ],
        # What the node itself sends, such as probes, is always let in. What a pod sends to it is egress.
        "input": ["type filter hook input priority filter", replies, 'iifname "veth*" jump from_pod'],
    }
    body = "".join(f"chain {name} {{\n{'\n'.join(rules)}\n}}\n" for name, rules in chains.items())
    return f"{REMOVE_TABLE}table {TABLE} {{\n{body}}}\n"
