"""Many streams open at once."""

import asyncio
from pathlib import Path

import aiohttp

from hack.bench.processes import stand_in
from hack.bench.replicas import grantry
from hack.bench.report import Table
from hack.loopback.postgres import Postgres

STREAMS, PURSES, REPLICAS = 10_000, 100, 2
MOST_MEGABYTES = 1000


async def measure(postgres: Postgres, folder: Path) -> Table:
    async with (
        stand_in(folder) as upstream,
        grantry(postgres, folder, f"{upstream.url}/lingering", replicas=REPLICAS, purses=PURSES) as gateway,
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), raise_for_status=True) as session,
    ):
        opening = asyncio.Semaphore(200)

        async def open_stream(number: int) -> aiohttp.ClientResponse:
            async with opening:
                response = await session.post(
                    f"{gateway.replicas[number // PURSES % REPLICAS].url}/v1/chat/completions",
                    json={"stream": True, "messages": [{"role": "user", "content": f"{number:9} " * 400}]},
                    headers={"Authorization": f"Bearer {gateway.tokens[number % PURSES]}"},
                )
                await response.content.readline()
                return response

        responses = await asyncio.gather(*map(open_stream, range(STREAMS)))
        held = await gateway.pool.fetchval("select count(*) from holds")
        await session.post(f"{upstream.url}/release")
        finished = sum([(await response.read()).endswith(b"[DONE]\n\n") for response in responses])
        settled = await gateway.settled_calls()
        megabytes = sum(replica.peak_megabytes() for replica in gateway.replicas)
    table = Table(f"Streams on {REPLICAS} replicas", ["What", "Measured", "Target"])
    for name, count in (
        ("Open at once", held),
        ("Read to the end", finished),
        ("Settled and recorded", settled),
    ):
        table.add(name, f"{count:,}", target=f"{STREAMS:,}", met=count == STREAMS)
    met = megabytes < MOST_MEGABYTES
    table.add("Peak memory of the replicas together", f"{megabytes:.0f} MB", target="under 1 GB", met=met)
    return table
