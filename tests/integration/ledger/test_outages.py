"""What a query raises when PostgreSQL goes away."""

import asyncio
from dataclasses import replace

import pytest

from grantry.store.database import UNAVAILABLE, connect


async def test_a_connection_that_was_dismissed_but_is_not_yet_closed_counts_as_an_outage(pool, database):
    dismissed, writers = asyncio.Event(), []

    async def carry(reader, writer):
        writers.append(writer)
        while data := await reader.read(2**16):
            writer.write(data)
        dismissed.set()  # and the client is not told that the server has hung up

    async def relay(reader, writer):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", database.port)
        await asyncio.gather(carry(reader, to_server), carry(from_server, writer))

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    relayed = await connect(replace(database, port=server.sockets[0].getsockname()[1]).url(), size=1)
    try:
        await pool.execute(
            "select pg_terminate_backend($1)", await relayed.fetchval("select pg_backend_pid()")
        )
        await dismissed.wait()
        await asyncio.sleep(0.05)
        with pytest.raises(UNAVAILABLE, match="another operation"):
            await relayed.fetchval("select 1")
    finally:
        relayed.terminate()
        for each in (server, *writers):
            each.close()
