import pytest

from hack.cluster.node.policy import Endpoint, ruleset, selects

WEB = Endpoint("10.244.0.2", "shop", {"app": "web"}, {"team": "a"}, [{"name": "http", "containerPort": 80}])
DB = Endpoint("10.244.0.3", "shop", {"app": "db"}, {"team": "a"})
GUEST = Endpoint("10.244.0.4", "lobby", {"app": "db"}, {"team": "b"}, [{"name": "http", "containerPort": 81}])
DBS = {"matchLabels": {"app": "db"}}
OTHERS = "ip saddr { 10.244.0.3, 10.244.0.4 } return"


def chain(name, *specs):
    """The rules of a chain, under policies that select WEB."""
    selector = {"podSelector": {"matchLabels": {"app": "web"}}}
    policies = [{"metadata": {"namespace": "shop"}, "spec": selector | spec} for spec in specs]
    return ruleset(policies, [WEB, DB, GUEST]).split(f"chain {name} {{\n")[1].split("\n}\n")[0].splitlines()


def egress(*rules):
    return {"policyTypes": ["Egress"], "egress": list(rules)}


def test_only_known_pods_pass_when_there_is_no_policy():
    assert chain("from_pod") == ["ip saddr { 10.244.0.2, 10.244.0.3, 10.244.0.4 } return", "drop"]


def test_a_policy_without_rules_isolates_only_its_own_direction():
    assert chain("from_pod", egress()) == [OTHERS, "drop"]
    assert chain("to_pod", egress()) == chain("to_pod")


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [
        ({}, [""]),
        ({"to": [{"podSelector": DBS}]}, [" ip daddr { 10.244.0.3 }"]),
        ({"to": [{"podSelector": DBS, "namespaceSelector": {}}]}, [" ip daddr { 10.244.0.3, 10.244.0.4 }"]),
        ({"to": [{"namespaceSelector": {"matchLabels": {"team": "b"}}}]}, [" ip daddr { 10.244.0.4 }"]),
        ({"to": [{"podSelector": {"matchLabels": {"app": "none"}}}]}, []),
        ({"to": [{"ipBlock": {"cidr": "::/0"}}]}, []),
        (
            {"to": [{"ipBlock": {"cidr": "0.0.0.0/0", "except": ["10.0.0.0/8"]}}]},
            [" ip daddr 0.0.0.0/0 ip daddr != 10.0.0.0/8"],
        ),
        (
            {"ports": [{"protocol": "UDP"}, {"port": 1, "endPort": 9}]},
            [" meta l4proto udp", " tcp dport 1-9"],
        ),
        ({"ports": [{"port": "http"}]}, [" ip daddr . tcp dport { 10.244.0.2 . 80, 10.244.0.4 . 81 }"]),
        ({"ports": [{"port": "http", "protocol": "UDP"}]}, []),
    ],
)
def test_what_a_rule_allows(rule, allowed):
    expected = [f"ip saddr {{ 10.244.0.2 }}{match} return" for match in allowed]
    assert chain("from_pod", egress(rule)) == [*expected, OTHERS, "drop"]


def test_policies_add_up():
    opened = egress({"ports": [{"port": 53}]})
    assert chain("from_pod", opened, egress()) == chain("from_pod", opened)


@pytest.mark.parametrize(
    ("operator", "matching"),
    [("In", ["a"]), ("NotIn", ["b", None]), ("Exists", ["a", "b"]), ("DoesNotExist", [None])],
)
def test_selector_operators(operator, matching):
    selector = {"matchExpressions": [{"key": "k", "operator": operator, "values": ["a"]}]}
    assert [v for v in ("a", "b", None) if selects(selector, {"k": v} if v else {})] == matching
