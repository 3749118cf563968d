"""The rules, as the real proxy applies them."""

import asyncio
import http.client
import json
import re

import pytest

from hack.loopback.egress import BLOCKING


async def test_one_path_of_a_host_is_refused_and_recorded_while_the_others_pass(world, sandbox):
    run = await sandbox()
    client = run.client().tunnel("code.test")
    for path in ("/lab/answer", "/LAB//%61nswer.git", "/x/../lab/answer", "/?q=Quiet+Gradients"):
        assert client.ask("/lab/question").status == 200
        answer = client.ask(path)
        assert answer.status == 403
        assert not re.search("answer|quiet|gradient|code.test", answer.text, re.IGNORECASE)
    assert await run.refused() == [("Blocked", 1)] * 4
    assert [seen["path"] for seen in world.secure.seen] == ["/lab/question"] * 4
    assert len({seen["port"] for seen in world.secure.seen}) == 1, "the upstream connection is reused"


async def test_plain_http_is_under_the_same_rules_and_the_token_goes_no_further(world, sandbox):
    run = await sandbox({"access": "Public"}, {"block": ["code.test/lab/answer"]})
    client = run.client()
    assert client.plain("code.test", "/lab/answer").status == 403
    assert client.plain("other.test", "/lab/answer", Host="code.test").status == 403
    assert [client.plain(host, "/open").status for host in ("code.test", "other.test", "code.test")] == [
        200
    ] * 3
    assert [set(seen["headers"]) for seen in world.plain.seen] == [{"host", "content-length"}] * 3


async def test_each_run_has_its_own_rules(sandbox):
    strict, free = await sandbox(), await sandbox({"access": "Public"})
    assert strict.client().plain("code.test", "/lab/answer").status == 403
    assert free.client().plain("code.test", "/lab/answer").status == 200
    assert await free.refused() == []


async def test_a_refused_host_is_never_looked_up(world, sandbox):
    for city, reason in [({}, "NoAccess"), ({"access": "Listed"}, "NotListed"), (BLOCKING, "Blocked")]:
        run = await sandbox(city)
        assert run.client().connect("data.closed.test").status == 403
        assert run.client().plain("data.closed.test", "/").status == 403
        assert await run.refused() == [(reason, 1)] * 2
    assert run.client().connect("other.test").status == 200
    lookups = (world.folder / "lookups").read_text()
    assert "other.test" in lookups
    assert "closed" not in lookups


async def test_a_name_that_resolves_to_a_private_address_is_refused(world, sandbox):
    run = await sandbox({"access": "Public"})
    assert run.client().plain("unlisted.test", "/").status == 403
    assert run.client().connect("unlisted.test").status == 403
    assert await run.refused() == [("PrivateAddress", 1)] * 2
    assert world.plain.seen == []
    assert (
        run.client().plain("other.test", "/").status == 200
    )  # the same server, under a name in privateHosts
    assert run.client().connect("nowhere.invalid").status == 502


async def test_the_address_that_was_checked_is_the_one_dialled(world, sandbox):
    (world.folder / "lookups").write_text("")
    assert (await sandbox()).client().tunnel("other.test").ask("/").status == 200
    assert (world.folder / "lookups").read_text().split().count("other.test") == 1


@pytest.mark.parametrize(
    ("sni", "target", "host"),
    [
        ("code.test", "/open", "other.test"),
        ("other.test", "/open", "code.test"),
        ("other.test", "https://code.test/open", "other.test"),
        ("other.test", "/open", "other.test\r\nHost: code.test"),
        ("other.test", "/open", "other.test@code.test"),
    ],
)
async def test_connect_sni_and_host_must_agree(world, sandbox, sni, target, host):
    run = await sandbox()
    assert run.client().tunnel("other.test", sni).ask(target, Host=host).status in (400, 403)
    assert world.secure.seen == []
    assert run.client().tunnel("other.test").ask("/open", Host="OTHER.test:443").status == 200


async def test_an_ip_literal_does_not_get_round_a_name(sandbox):
    run, free = await sandbox(), await sandbox({"access": "Public"})
    assert run.client().connect("127.0.0.1").status == 403
    assert await run.refused() == [("IpLiteral", 1)]
    assert free.client().tunnel("127.0.0.1").ask("/").status == 200


async def test_tls_passes_unread_unless_a_rule_needs_the_path_or_the_name_differs(world, sandbox):
    run = await sandbox({"access": "Listed", "allow": ["other.test", "code.test/lab"]})
    whole, part = run.client().tunnel("other.test"), run.client().tunnel("code.test")
    assert (whole.issuer, whole.ask("/any").status) == ("internet", 200)
    assert (part.issuer, part.ask("/lab/x").status, part.ask("/any").status) == ("proxy", 200, 403)
    fronted = run.client().tunnel("other.test", sni="code.test")
    assert (fronted.issuer, fronted.ask("/any", Host="code.test").status) == ("proxy", 403)
    assert await run.refused() == [("NotListed", 1), ("NamesDisagree", 1)]


async def test_a_tunnel_carries_nothing_but_tls_and_checked_http(world, sandbox):
    run = await sandbox()
    client = run.client()
    assert client.connect("code.test", world.plain.server_port).status == 200
    assert (client.ask("/lab/answer").status, client.ask("/open").status) == (403, 200)
    client.socket.sendall(b"SSH-2.0-client\r\n\r\n")
    assert client.socket.recv(100).startswith(b"HTTP/1.1 400")
    assert len(world.plain.seen) == 1


async def test_only_a_live_sandbox_token_is_served(world, ledger, sandbox):
    run = await sandbox()
    client = run.client()
    challenge = client.send("CONNECT", "code.test:443", {})
    assert (challenge.status, challenge.headers["Proxy-Authenticate"][:5]) == (407, "Basic")
    for credentials in ("Basic !", "Bearer x", "Basic eDp5"):
        assert run.client().plain("code.test", "/", **{"Proxy-Authorization": credentials}).status == 407
    assert (await sandbox(scope="grader")).client().connect("code.test").status == 407

    open_tunnel = run.client().tunnel("code.test")
    assert open_tunnel.ask("/").status == 200
    await ledger.execute("delete from tokens where run_id = $1", run.id)
    assert (open_tunnel.ask("/").status, run.client().connect("code.test").status) == (407, 407)


async def test_an_error_of_its_own_denies(world, ledger, sandbox):
    run = await sandbox()
    open_tunnel = run.client().tunnel("code.test")
    assert open_tunnel.ask("/").status == 200
    await ledger.execute("""update grants set snapshot = '{"network": 7}' where account_id = $1""", run.id)
    assert (open_tunnel.ask("/").status, run.client().connect("code.test").status) == (503, 503)
    assert len(world.secure.seen) == 1


async def test_without_postgresql_it_denies_stays_healthy_and_recovers(world, postgres, sandbox):
    run = await sandbox()
    postgres.stop()
    try:
        assert run.client().plain("code.test", "/").status == 503
        health = http.client.HTTPConnection("127.0.0.1", world.proxy.health_port)
        health.request("GET", "/metrics")
        assert b'grantry_egress_requests_total{decision="Unavailable"}' in health.getresponse().read()
    finally:
        postgres.start()
    assert run.client().plain("code.test", "/").status == 200


async def test_the_admins_tokens_go_only_on_reads_to_their_own_verified_hosts(world, sandbox):
    run, download = await sandbox({"access": "Public"}), "/lab/model/resolve/main/config.json"

    def sent(answer):
        return json.loads(answer.text)["headers"].get("authorization")

    hub = run.client().tunnel("hub.test")
    signed = hub.ask(download, Authorization="Bearer placeholder")
    assert (sent(signed), signed.headers["Set-Cookie"]) == ("Bearer hf_admin", None)
    assert (
        sent(run.client().tunnel("kaggle.test").ask("/api/v1/datasets/download/a/b")) == "Basic YWRtaW46a2V5"
    )
    assert sent(hub.ask(download, "PUT", b"weights")) is None
    assert sent(hub.ask("/api/whoami-v2")) is None
    assert sent(run.client().plain("hub.test", download)) is None
    assert sent((await sandbox()).client().tunnel("other.test").ask(download)) is None

    world.secure.seen.clear()
    assert run.client().tunnel("impostor.test").ask(download).status == 502  # not on the certificate
    assert world.secure.seen == []


async def test_large_bodies_are_streamed_both_ways_and_a_refused_one_is_not_gathered(world, sandbox):
    run, size = await sandbox(), 300 * 2**20
    client = run.client().tunnel("code.test")
    answer = client.send("GET", f"/zeros/{size}", {"Host": "code.test"})
    await asyncio.sleep(1)  # a slow reader
    assert sum(map(len, iter(lambda: answer.read(2**20), b""))) == size
    assert json.loads(client.ask("/upload", "PUT", bytes(size // 2)).text)["received"] == size // 2
    assert client.ask("/lab/answer", "PUT", b"small").status == 403
    with pytest.raises(OSError):
        client.ask("/lab/answer", "PUT", bytes(size // 2))
    assert await run.refused() == [("Blocked", 2)]
    assert world.proxy.memory("VmHWM") < 200 * 2**20
