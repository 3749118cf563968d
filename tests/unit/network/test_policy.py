"""Addresses are judged by the pure rule: nothing here sends anything."""

from ipaddress import ip_network

import pytest

from grantry.api.network import CityNetwork, TaskNetwork
from grantry.network.addresses import is_internal_name, is_public
from grantry.network.downloads import is_read
from grantry.network.policy import Policy, Reason
from grantry.network.urls import parse


@pytest.mark.parametrize(
    ("city", "task", "expected"),
    [
        ({"access": "None", "allow": ["a.example"]}, {"access": "Public", "allow": ["a.example"]}, ""),
        ({"access": "Listed", "allow": ["a.example"]}, {"access": "Public"}, "a"),
        ({"access": "Listed", "allow": ["a.example"]}, {"access": "Listed"}, "a"),
        (
            {"access": "Listed", "allow": ["a.example", "b.example"]},
            {"allow": ["b.example", "c.example"]},
            "b",
        ),
        ({"access": "Listed"}, {"allow": ["a.example"]}, ""),
        ({"access": "Listed", "allow": ["a.example"], "block": ["a.example"]}, {}, ""),
        ({"access": "Public", "allow": ["a.example"]}, {}, "abc"),
        ({"access": "Public"}, {"access": "None"}, ""),
        ({"access": "Public"}, {"access": "Listed"}, ""),
        ({"access": "Public"}, {"access": "Listed", "allow": ["c.example"]}, "c"),
        ({"access": "Public", "block": ["a.example"]}, {"block": ["b.example"]}, "c"),
    ],
)
def test_a_task_only_narrows_its_city(city, task, expected):
    policy = Policy(CityNetwork(**city), TaskNetwork(**task))
    assert "".join(site for site in "abc" if not policy.refusal(parse(f"{site}.example/x"))) == expected
    assert "".join(site for site in "abc" if not policy.site_refusal(f"{site}.example")) == expected


@pytest.mark.parametrize("literal", ["203.0.113.7", "[2001:db8::7]", "[::ffff:203.0.113.7]"])
def test_an_ip_literal_does_not_get_round_a_name(literal):
    url = parse(f"https://{literal}/withheld")
    assert (
        Policy(CityNetwork(access="Public", block=["a.example/withheld"])).refusal(url) == Reason.IP_LITERAL
    )
    assert Policy(CityNetwork(access="Listed", allow=["a.example"])).refusal(url) == Reason.NOT_LISTED
    assert Policy(CityNetwork(access="Public")).refusal(url) is None


@pytest.mark.parametrize(
    ("network", "intercepted"),
    [
        ({"access": "Public"}, False),
        ({"access": "Public", "block": ["b.example/x"]}, True),
        ({"access": "Listed", "allow": ["a.example"]}, False),
        ({"access": "Listed", "allow": ["*.example/"], "block": ["b.example/x"]}, False),
        ({"access": "Listed", "allow": ["a.example"], "block": ["a.example/x"]}, True),
        ({"access": "Listed", "allow": ["a.example"], "block": ["*secret*"]}, True),
        ({"access": "Listed", "allow": ["a.example/x"]}, True),
        ({"access": "Listed", "allow": ["a.example/*"]}, True),
    ],
)
def test_tls_is_opened_only_where_a_rule_needs_the_request(network, intercepted):
    assert Policy(CityNetwork(**network)).needs_requests("a.example") == intercepted


@pytest.mark.parametrize(
    "address",
    """0.0.0.0 10.96.0.1 100.100.100.200 127.0.0.1 168.63.129.16 169.254.169.254 172.16.0.1 192.168.1.1
    198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::169.254.169.254
    2002:a00:1:: 2001:0:a00:1:: fd00:ec2::254 fe80::1 fec0::1 ff02::1""".split(),  # noqa: SIM905
)
def test_private_cluster_and_link_local_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["34.118.224.1", "64:ff9b::34.118.224.1", "2600:1f18::1"])
def test_a_public_address_is_open_unless_the_cluster_uses_it(address):
    assert is_public(address)
    assert not is_public(address, [ip_network("34.118.224.0/20"), ip_network("2600:1f18::/56")])


def test_internal_names_are_known_without_a_lookup():
    internal = [
        "localhost",
        "kubernetes",
        "kubernetes.default.svc",
        "db.x.svc.cluster.local",
        "meta.internal",
    ]
    assert all(map(is_internal_name, internal))
    assert not any(map(is_internal_name, ["a.example", "internal.example", "2600:1f18::1"]))


@pytest.mark.parametrize(
    ("service", "request_line", "signed"),
    [
        ("huggingFace", "HEAD /lab/model/resolve/main/config.json", True),
        ("huggingFace", "GET /datasets/lab/set/resolve/refs%2Fpr%2F1/a/b.parquet?download=true", True),
        ("huggingFace", "GET /api/models/gpt2", True),
        ("huggingFace", "GET /api/datasets/lab/set/tree/main?recursive=true", True),
        ("huggingFace", "GET /api/models/lab/model/xet-read-token/main", True),
        ("huggingFace", "POST /api/models/lab/model/paths-info/main", True),
        ("huggingFace", "POST /lab/model.git/git-upload-pack", True),
        ("huggingFace", "GET /api/models/lab/model/xet-write-token/main", False),
        ("huggingFace", "GET /api/models/lab/tree/xet-write-token/main", False),
        ("huggingFace", "GET /api/models/gpt2/jwt", False),
        ("huggingFace", "GET /api/whoami-v2", False),
        ("huggingFace", "GET /settings/tokens", False),
        ("huggingFace", "GET /lab/model/resolve/../../../settings/tokens", False),
        ("huggingFace", "GET /lab/model/info/refs?service=git-receive-pack", False),
        ("huggingFace", "POST /api/models/lab/model/commit/main", False),
        ("huggingFace", "DELETE /api/models/lab/model", False),
        ("huggingFace", "TRACE /lab/model/resolve/main/config.json", False),
        ("kaggle", "GET /api/v1/datasets/download/owner/set?datasetVersionNumber=1", True),
        ("kaggle", "GET /api/v1/models/owner/model/pyTorch/small/1/download", True),
        ("kaggle", "POST /v1/competitions.CompetitionApiService/DownloadDataFiles", True),
        ("kaggle", "POST /v1/competitions.CompetitionApiService/DownloadSubmission", False),
        ("kaggle", "POST /v1/datasets.DatasetApiService/CreateDataset", False),
    ],
)
def test_only_reads_are_signed(service, request_line, signed):
    assert is_read(service, *request_line.split()) == signed
