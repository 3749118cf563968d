"""What the chart ships for other programs: dashboards, alerts, Argo CD's checks and the proxy's authority."""

import json
import re
import ssl

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key
from lupa.lua51 import LuaRuntime  # the version that Argo CD runs
from mitmproxy.certs import dummy_cert

from grantry.api.kinds import RESOURCES
from grantry.controller.hooks.credentials import authority
from hack.cluster.chart import CHART
from hack.dashboards.boards import dashboards
from hack.references.metrics import catalogue

CHECKS = yaml.safe_load((CHART / "argocd/health.yaml").read_text())["data"]


def test_queries_name_only_metrics_and_labels_that_exist():
    labels = {name: set(names) for rows in catalogue().values() for name, _, names, _ in rows}
    panels = [panel for text in dashboards().values() for panel in json.loads(text)["panels"]]
    [group] = yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"]
    for query in (*group["rules"], *(target for panel in panels for target in panel.get("targets", []))):
        series = re.findall(r'(?<![":])\b(grantry_\w+?)(?:_bucket|_count)?\b(\{.*?\})?', query["expr"])
        assert series or "process_" in query["expr"]
        for name, matchers in series:
            assert set(re.findall(r"(\w+)[=!]", matchers)) <= labels[name], query


def test_argo_cd_has_a_check_for_every_kind():
    assert {key.rpartition("_")[2] for key in CHECKS} == {resource.__name__ for resource in RESOURCES}


def status(phase, true, generation=2):
    truths = {"Ready": "False", true: "True"}
    conditions = [{"type": kind, "status": truth, "message": "Why."} for kind, truth in truths.items()]
    return {"status": {"phase": phase, "observedGeneration": generation, "conditions": conditions}}


@pytest.mark.parametrize(
    ("found", "health"),
    [
        ({}, "Progressing"),
        ({"status": {"observedGeneration": -1}}, "Progressing"),
        (status("Active", "Ready", generation=1), "Progressing"),
        (status("Active", "Ready"), "Healthy"),
        (status("Rejected", "Ready"), "Healthy"),
        (status("Running", "Reconciling"), "Progressing"),
        (status("Suspended", "Reconciling"), "Suspended"),
        (status("Suspended", "Stalled"), "Degraded"),
        (status("Overcommitted", "Reconciling"), "Degraded"),
        (status("Open", "Stalled"), "Degraded"),
    ],
)
def test_argo_cd_reads_the_conditions(found, health):
    lua = LuaRuntime()
    lua.globals().obj = lua.table_from({"metadata": {"generation": 2}} | found, recursive=True)
    [script] = set(CHECKS.values())
    answer = lua.execute(script)
    assert (answer.status, bool(answer.message)) == (health, True)


def test_a_strict_client_trusts_what_the_proxy_signs_with_a_generated_authority(tmp_path):
    made = authority()
    key = load_pem_private_key(made["tls.key"].encode(), None)
    issuer = x509.load_pem_x509_certificate(made["tls.crt"].encode())
    leaf = dummy_cert(key, issuer, "example.test", [x509.DNSName("example.test")]).to_cryptography()
    (file := tmp_path / "server.pem").write_bytes(made["tls.key"].encode() + leaf.public_bytes(Encoding.PEM))
    server, client = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.create_default_context(cadata=made["tls.crt"]),
    )
    server.load_cert_chain(file)
    client.verify_flags |= ssl.VERIFY_X509_STRICT
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    caller = client.wrap_bio(down, up, server_hostname="example.test")
    for side in (caller, server.wrap_bio(up, down, server_side=True)):
        with pytest.raises(ssl.SSLWantReadError):
            side.do_handshake()
    caller.do_handshake()
    assert caller.getpeercert()["subjectAltName"] == (("DNS", "example.test"),)
