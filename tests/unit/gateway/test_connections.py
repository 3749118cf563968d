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


async def test_headers_that_never_end_count(connect):
    for _ in range(2):
        _, writer = await connect()
        writer.write(b"GET / HTTP/1.1\r\n" + HEADERS)
    await asyncio.sleep(0.05)
    assert not await is_served(await connect())
    assert await is_served(await connect("127.0.0.2"))
