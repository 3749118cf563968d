import asyncio
import contextlib

import pytest
from aiohttp import web

from grantry.gateway import connections

ROOM = 400_000
HEADERS = b"".join(b"x%d: %b\r\n" % (number, b"a" * 8000) for number in range(20))


@pytest.fixture
async def connect(monkeypatch):
    async def answer(request):
        if request.path == "/slow":
            await asyncio.Event().wait()
        await request.read()
        return web.Response(status=204)

    async def connect(address="127.0.0.1"):
        port = listener.sockets[0].getsockname()[1]
        reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(address, 0))
        stack.callback(writer.close)
        return reader, writer

    monkeypatch.setattr(connections, "ADDRESS_BYTES", ROOM)
    server = web.Server(answer)
    listener = await connections.listen(server, "127.0.0.1", 0)
    with contextlib.ExitStack() as stack:
        yield connect
    listener.close()
    await server.shutdown(0.1)


async def is_served(connection, size=0):
    reader, writer = connection
    writer.write(b"POST / HTTP/1.1\r\nHost: gateway\r\nContent-Length: %d\r\n\r\n%b" % (size, bytes(size)))
    try:
        return b" 204 " in await reader.readuntil(b"\r\n\r\n")
    except (ConnectionError, asyncio.IncompleteReadError):
        return False


async def test_what_was_answered_counts_no_longer(connect):
    connection = await connect()
    assert all([await is_served(connection, size) for size in (0, ROOM // 2) * 10])


async def test_an_address_has_only_so_many_connections_and_the_others_are_served(connect):
    opened = [await connect() for _ in range(ROOM // connections.CONNECTION_BYTES)]
    assert all([await is_served(each) for each in opened])
    assert not await is_served(await connect())
    assert await is_served(await connect("127.0.0.2"))
    opened[0][1].close()
    await asyncio.sleep(0.05)
    assert await is_served(await connect())


async def test_addresses_that_fill_the_replica_together_leave_room_for_one_that_has_little(
    connect, monkeypatch
):
    monkeypatch.setattr(connections, "CROWDED_BYTES", ROOM)
    monkeypatch.setattr(connections, "CROWDED_ADDRESS_BYTES", 2 * connections.CONNECTION_BYTES)
    half = ROOM // connections.CONNECTION_BYTES // 2
    opened = [await connect(address) for address in half * ["127.0.0.1", "127.0.0.2"]]
    assert all([await is_served(each) for each in opened])
    assert not await is_served(await connect())
    assert await is_served(await connect("127.0.0.3"))
    for _, writer in opened[:2]:
        writer.close()
    await asyncio.sleep(0.05)
    assert await is_served(await connect())


SLOW = b"POST /slow HTTP/1.1\r\nHost: gateway\r\n"
TINY_HEADERS = b"".join(b"x%d: a\r\n" % number for number in range(100))


@pytest.mark.parametrize(
    "sent",
    [
        b"GET / HTTP/1.1\r\nHost: gateway\r\n\r\n" + 18 * (SLOW + TINY_HEADERS + b"\r\n"),
        SLOW + b"Transfer-Encoding: chunked\r\n\r\n" + 950 * b"2\r\naa\r\n",
    ],
    ids=["queued requests", "tiny chunks"],
)
async def test_what_is_small_as_bytes_and_large_as_objects_counts_as_objects(connect, sent):
    _, writer = await connect()
    writer.write(sent)
    await asyncio.sleep(0.05)
    assert not await is_served(await connect(), 50_000)
    assert await is_served(await connect("127.0.0.2"), 50_000)


async def test_the_lines_of_answered_requests_do_not_pile_up(connect):
    reader, writer = await connect()
    for _ in range(100):
        writer.write(b"GET / HTTP/1.1\r\nHost: gateway\r\n" + TINY_HEADERS + b"\r\n")
        assert b" 204 " in await reader.readuntil(b"\r\n\r\n")


async def test_headers_that_never_end_count(connect):
    for _ in range(2):
        _, writer = await connect()
        writer.write(b"GET / HTTP/1.1\r\n" + HEADERS)
    await asyncio.sleep(0.05)
    assert not await is_served(await connect())
    assert await is_served(await connect("127.0.0.2"))
