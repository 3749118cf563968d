"""The client for providers, against answers framed in each legal way, and in broken ones."""

import asyncio
import contextlib
import ssl
import subprocess

import pytest
from yarl import URL

from grantry.http import upstream
from grantry.http.connection import BrokenOffError
from grantry.http.upstream import NotSentError, Upstream

OK = b"HTTP/1.1 200 OK\r\n"
SIZED = OK + b"Content-Length: 5\r\n\r\nhello"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n"


@contextlib.asynccontextmanager
async def served(answer, *, hang_up=False, tls=None, piece=7):
    """Gives a client, and the requests that came on each connection."""
    connections = []

    async def handle(reader, writer):
        connections.append(requests := [])
        with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while not (hang_up and requests):
                requests.append(await reader.readuntil(b"{}"))
                for start in range(0, len(answer), piece):
                    writer.write(answer[start : start + piece])
                    await writer.drain()
                    await asyncio.sleep(0)

    server = await asyncio.start_server(handle, "127.0.0.1", 0, ssl=tls)
    client = Upstream(
        URL(f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1/?v=1")
    )
    keeping = asyncio.create_task(client.keep())
    try:
        yield client, connections
    finally:
        keeping.cancel()
        server.close()
        await asyncio.sleep(0.01)


async def fetch(client):
    with await client.send("POST", "messages", {"X": "y"}, [b"{", b"}"]) as reply:
        await reply.started()
        return reply.status, await reply.read_all()


@pytest.mark.parametrize(
    ("answer", "hang_up"),
    [
        (SIZED, False),
        (CHUNKED + b"0\r\n\r\n", False),
        (b"HTTP/1.1 103 Early Hints\r\nLink: <a>\r\n\r\n" + SIZED, False),
        (OK + b"Connection: close\r\nContent-Length: 5\r\n\r\nhello", True),
        (b"HTTP/1.0 200 OK\r\n\r\nhello", True),
    ],
)
async def test_an_answer_is_read_whole_and_its_connection_reused_if_it_may_be(answer, hang_up):
    async with served(answer, hang_up=hang_up) as (client, connections):
        assert [await fetch(client), await fetch(client)] == [(200, b"hello")] * 2
    assert len(connections) == (2 if hang_up else 1)
    assert connections[0][0].startswith(b"POST /v1/messages?v=1 HTTP/1.1\r\nHost: 127.0.0.1:")
    assert connections[0][0].endswith(b"\r\nX: y\r\nContent-Length: 2\r\n\r\n{}")


@pytest.mark.parametrize("answer", [b"", OK, SIZED[:-1], CHUNKED, CHUNKED + b"zz\r\n", b"not http\r\n"])
async def test_a_part_of_an_answer_is_never_taken_for_the_whole(answer):
    async with served(answer, hang_up=True) as (client, _):
        with pytest.raises(BrokenOffError):
            await fetch(client)


async def test_a_connection_is_not_reused_once_closed_idle_or_left_half_read(monkeypatch):
    async with served(SIZED, hang_up=True) as (client, connections):
        await fetch(client)
        await asyncio.sleep(0.05)
        assert await fetch(client) == (200, b"hello")
    async with served(SIZED) as (client, connections):
        with await client.send("POST", "messages", {}, [b"{}"]) as reply:
            await reply.started()
        monkeypatch.setattr(upstream, "IDLE_SECONDS", 0)
        assert [await fetch(client), await fetch(client)] == [(200, b"hello")] * 2
        assert len(connections) == 3


async def test_an_answer_that_is_not_being_read_is_not_buffered():
    size = 2**24
    async with served(OK + b"Content-Length: %d\r\n\r\n" % size + bytes(size), piece=2**16) as (client, _):
        with await client.send("POST", "messages", {}, [b"{}"]) as reply:
            await asyncio.sleep(0.1)
            assert len(first := await reply.read()) < 2**20
            assert len(first + await reply.read_all()) == size


async def test_nothing_is_sent_to_a_server_whose_certificate_is_not_trusted(tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate", tmp_path / "key"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    await asyncio.to_thread(
        subprocess.run,
        [*request.split(), "-out", certificate, "-keyout", key],
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    async with served(SIZED, tls=tls) as (client, connections):
        with pytest.raises(NotSentError, match="certificate"):
            await fetch(client)
        assert not connections
        monkeypatch.setattr(upstream, "_tls", lambda: ssl.create_default_context(cafile=certificate))
        assert [await fetch(client), await fetch(client)] == [(200, b"hello")] * 2
