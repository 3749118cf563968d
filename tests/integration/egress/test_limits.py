"""One run cannot take the proxy's memory or time from the others."""

import asyncio
import contextlib
import http.client
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from grantry.egress.limits import MAX_CONNECTIONS, MAX_DECISIONS

MIB = 2**20
FLOOD = 100 * MIB  # far more than the kernel's buffers take


def sent_of_flood(connection, block=b"a" * MIB):
    """How much went out before the proxy closed the connection or stopped reading."""
    connection.settimeout(3)
    sent = 0
    with contextlib.suppress(OSError):
        while sent < FLOOD:
            connection.sendall(block)
            sent += len(block)
    return sent


def wait_for_close(connection):
    """Raises TimeoutError if it stays open."""
    connection.settimeout(10)
    with contextlib.suppress(ConnectionError):
        while connection.recv(MIB):
            pass


def is_served_again(ask):
    for _ in range(100):
        with contextlib.suppress(ConnectionError):
            if ask().status == 200:
                return True
        time.sleep(0.05)
    return False


def head(client, line, *headers):
    credentials = [f"{name}: {value}" for name, value in client.credentials.items()]
    return "\r\n".join([f"{line} HTTP/1.1", "Host: code.test", *credentials, *headers, "", ""]).encode()


@pytest.fixture
def silent():
    """A server that accepts connections, and does only what the test does with them."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(10)
        yield server


async def test_a_run_has_only_so_many_connections_and_the_others_are_served(world, sandbox):
    greedy, other = await sandbox(), await sandbox()
    before = world.proxy.memory()
    clients = [greedy.client().tunnel("code.test") for _ in range(MAX_CONNECTIONS)]
    for client in clients[:32]:  # downloads that are never read
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        assert client.send("GET", f"/zeros/{FLOOD}", {"Host": "code.test"}).status == 200
    for refusal in greedy.client().connect("code.test"), greedy.client("127.0.0.2").plain("code.test", "/"):
        assert (refusal.status, refusal.headers["Retry-After"]) == (429, "1")
    assert f"{MAX_CONNECTIONS} connections" in refusal.text
    assert other.client().tunnel("code.test").ask("/").status == 200
    assert clients[-1].ask("/").status == 200
    assert world.proxy.memory() - before < 100 * MIB
    assert await greedy.refused() == [], "it is not held against the run"

    clients[0].socket.close()
    assert is_served_again(lambda: greedy.client().connect("code.test"))


async def test_connections_with_no_token_are_counted_by_their_address(sandbox):
    run = await sandbox()
    idle = [run.client("127.0.0.3") for _ in range(MAX_CONNECTIONS)]
    assert idle[-1].send("CONNECT", "code.test:443", {}).status == 407
    assert run.client("127.0.0.3").socket.recv(100).startswith(b"HTTP/1.1 429")
    assert run.client("127.0.0.4").connect("code.test").status == 200
    idle[0].socket.close()
    assert is_served_again(lambda: run.client("127.0.0.3").connect("code.test"))


@pytest.mark.parametrize("place", ["no token", "tunnel", "TLS hello", "TLS"])
async def test_a_head_with_no_end_is_cut_off(sandbox, place):
    client = (await sandbox()).client()
    if place == "TLS":
        client.tunnel("code.test")
    elif place != "no token":
        client.connect("code.test")
    if place == "TLS hello":
        record = b"\x16\x03\x01\x40\x00" + b"\x01\xff\xff\xff" * 4096
        assert sent_of_flood(client.socket, record) < 12 * MIB  # it announces 16
    else:
        client.socket.sendall(b"GET / HTTP/1.1\r\nLong: ")
        assert sent_of_flood(client.socket) < FLOOD
    wait_for_close(client.socket)


async def test_long_heads_pass_one_after_another(sandbox):
    client = (await sandbox()).client().tunnel("code.test")
    for path, status in [("/open", 200), ("/lab/answer", 403)] * 3:
        assert client.ask(path, Cookie="a" * 50_000).status == status


async def test_an_upload_waits_at_its_sender_while_the_server_is_dialled(sandbox, silent):
    client = (await sandbox()).client()
    assert client.connect("code.test", silent.getsockname()[1]).status == 200
    client.socket = client.world.trust.wrap_socket(client.socket, server_hostname="code.test")
    client.socket.sendall(head(client, "PUT /", f"Content-Length: {FLOOD}"))
    assert sent_of_flood(client.socket) < FLOOD
    silent.accept()[0].close()


async def test_a_servers_head_with_no_end_is_cut_off(sandbox, silent):
    client = (await sandbox()).client()
    client.socket.sendall(head(client, f"GET http://code.test:{silent.getsockname()[1]}/"))
    with silent.accept()[0] as server:
        server.sendall(b"HTTP/1.1 200 OK\r\nLong: ")
        assert sent_of_flood(server) < FLOOD
    assert client.socket.recv(100).startswith(b"HTTP/1.1 502")


async def test_requests_sent_ahead_do_not_pile_up(world, sandbox):
    client = (await sandbox()).client()
    request = head(client, f"GET http://code.test:{world.plain.server_port}/")
    assert sent_of_flood(client.socket, request * 1000) < FLOOD
    wait_for_close(client.socket)
    assert len(world.plain.seen) < 10


async def test_a_connection_that_gathers_servers_or_refusals_is_asked_to_start_afresh(sandbox):
    run = await sandbox()
    client, hosts = run.client(), ["code.test", "other.test", "hub.test", "kaggle.test"]
    answers = [client.plain(host, "/") for host in hosts]
    assert [(each.status, each.will_close) for each in answers] == [(200, False)] * 3 + [(200, True)]
    wait_for_close(client.socket)

    client = run.client()
    with pytest.raises((ConnectionError, http.client.HTTPException)):
        for _ in range(5):
            client.connect("closed.test").read()


@pytest.mark.parametrize("rules", [{"access": "Public"}, {"access": "Public", "block": ["closed.test"]}])
async def test_parallel_transfers_arrive_whole_with_tls_unread_or_opened(sandbox, rules):
    run = await sandbox(rules)

    def transfer(_):
        client = run.client().tunnel("code.test")
        uploaded = json.loads(client.ask("/upload", "PUT", bytes(MIB)).text)["received"]
        return uploaded, len(client.ask(f"/zeros/{MIB}").text)

    with ThreadPoolExecutor(64) as threads:
        assert list(threads.map(transfer, range(64))) == [(MIB, MIB)] * 64


async def test_a_flood_of_refusals_leaves_the_database_to_the_others(world, sandbox, ledger):
    greedy, other = await sandbox(), await sandbox()
    clients = [greedy.client() for _ in range(32)]
    async with ledger.acquire() as db, db.transaction():  # its refusals are slow to record
        await db.execute("select pg_advisory_xact_lock(hashtext('refusals'), hashint8($1))", greedy.id)
        for client in clients:
            client.socket.sendall(head(client, "GET http://closed.test/"))
        while await db.fetchval("select count(*) from pg_locks where not granted") < MAX_DECISIONS:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        assert other.client().tunnel("code.test").ask("/").status == 200
    assert all(client.socket.recv(100).startswith(b"HTTP/1.1 403") for client in clients)
    assert await greedy.refused() == [("Blocked", 32)]
