"""The ceiling and the books when replicas and PostgreSQL fail."""

import asyncio
import contextlib
import itertools
import random
import signal
from urllib.parse import urlsplit

import aiohttp
import pytest

from grantry.store.holds import HoldRequest, Settlement, expire_holds, trade
from grantry.store.schema import GATEWAY_ROLE

DOLLAR = 1_000_000
TEXT = "four kB " * 500


async def test_200_clients_never_pass_a_dollar_while_streams_are_cut_and_replicas_killed(
    rig, provider, start_replica
):
    purse, bystander = await rig.purse(DOLLAR), await rig.purse()
    everyone = await asyncio.gather(*(start_replica() for _ in range(4)))
    replicas, spares = everyone[:2], everyone[2:]
    await rig.chat(bystander, url=spares[0].url, stream=True, script={"wait": True})
    chance = random.Random(0)

    async def client():
        """Asks until the budget is spent. Leaves some answers unread, and the provider cuts off others."""
        while True:
            script = {"pause": chance.random(), "cut": chance.random() < 0.1, "who": "crowd"}
            with contextlib.suppress(aiohttp.ClientError):
                stream, url = chance.random() < 0.8, chance.choice(replicas).url
                async with await rig.chat(
                    purse, "word " * 40, url=url, stream=stream, script=script
                ) as answer:
                    assert answer.status in (200, 402, 429, 502)
                    if answer.status == 402:
                        return
                    if chance.random() > 0.3:
                        await answer.read()

    async def kill_replicas():
        for place, spare in enumerate(spares):
            await rig.until(lambda place=place: provider.tally > (place + 1) * DOLLAR / 4)
            dying, replicas[place] = replicas[place], spare
            dying.kill()

    clients = asyncio.gather(kill_replicas(), *(client() for _ in range(200)))
    expired = 0
    async with asyncio.timeout(120):
        while not clients.done() or await rig.held(purse):
            expired += await expire_holds(rig.pool)
            await asyncio.sleep(0.2)
    await clients
    spent = await rig.settled(purse)
    assert provider.most_at_once > 100
    assert expired > 0
    assert spent.keys() == {"model", "estimated"}
    assert DOLLAR / 2 < provider.tally - 1_012 <= sum(spent.values()) <= DOLLAR
    # Its stream is older than every hold that expired, but its replica lives.
    provider.go.set()
    assert await rig.settled(bystander) == {"model": 1_012}


@pytest.mark.parametrize("script", [{}, {"output": 10}], ids=["long answers", "short answers"])
async def test_one_client_alone_can_spend_95_percent(gateway, provider, script):
    purse = await gateway.purse(DOLLAR)
    while (answer := await gateway.chat(purse, TEXT, max_tokens=None, script=script)).status == 200:
        pass
    assert answer.status == 402
    assert await gateway.settled(purse) == {"model": provider.tally}
    assert 0.95 * DOLLAR <= provider.tally <= DOLLAR


async def test_an_abandoned_hold_is_charged_in_full_once_and_frees_the_purse(rig):
    purse = await rig.purse(1_000)
    digest = await rig.pool.fetchval("select digest from tokens")
    await trade(rig.pool, 1, requests=[HoldRequest(name, purse.id, digest, 300, 300) for name in "ab"])
    assert await expire_holds(rig.pool) == 0
    await rig.pool.execute("update holds set taken_at = now() - interval '3 hours'")
    await asyncio.gather(expire_holds(rig.pool), expire_holds(rig.pool))
    assert await rig.settled(purse) == {"estimated": 600}
    late = [Settlement("a", purse.id, "model", 10, None), Settlement("b", purse.id, "model", 350, None)]
    for _ in range(2):
        await trade(rig.pool, 1, late)
    assert await rig.settled(purse) == {"estimated": 600, "overrun": 50}


async def test_without_postgresql_nothing_starts_and_settlements_wait(gateway, provider, postgres):
    purse, stranger = await gateway.purse(), await gateway.purse()
    under_way = asyncio.create_task(gateway.chat(purse, script={"wait": True, "output": 3}))
    await gateway.until(lambda: provider.seen)
    await asyncio.to_thread(postgres.stop)
    try:
        for each in (purse, stranger):
            assert await gateway.refusal(await gateway.chat(each)) == (503, "ledger_unavailable")
        provider.go.set()
        assert (await under_way).status == 200
        assert (await gateway.session.get(f"{gateway.url}/healthz")).status == 200
    finally:
        await asyncio.to_thread(postgres.start)
    assert await gateway.settled(purse) == {"model": provider.tally}
    assert len(provider.seen) == await gateway.pool.fetchval("select count(*) from transcripts") == 1
    assert (await gateway.chat(purse)).status == 200


async def test_a_hold_whose_commit_is_never_heard_of_is_released(rig, provider, database, serve_gateway):
    losing = itertools.chain([True], itertools.repeat(False))

    async def relay(client_reader, client_writer):
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", database.port)

        async def copy(reader, writer):
            with contextlib.closing(writer):
                while data := await reader.read(65_536):
                    if reader is server_reader and b"held" in data and next(losing):
                        return
                    writer.write(data)

        await asyncio.gather(copy(client_reader, server_writer), copy(server_reader, client_writer))

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    url = urlsplit(database.url(GATEWAY_ROLE))
    port = server.sockets[0].getsockname()[1]
    rig.url = await serve_gateway(url._replace(netloc=f"{GATEWAY_ROLE}@127.0.0.1:{port}").geturl())
    purse = await rig.purse()
    assert await rig.refusal(await rig.chat(purse)) == (503, "ledger_unavailable")
    assert await rig.settled(purse) == {}
    assert not provider.seen
    server.close()


@pytest.mark.parametrize(("drain", "kind"), [(60, "model"), (0.2, "estimated")])
async def test_a_replica_that_is_told_to_stop_drains_and_settles(rig, provider, start_replica, drain, kind):
    replica = await start_replica(f"--drain-seconds={drain}")
    rig.url, poor, left = replica.url, await rig.purse(2_500), await rig.purse()
    assert (await rig.session.get(f"http://127.0.0.1:{replica.canary_port}/healthz")).status == 200
    stream = await rig.chat(poor, stream=True, script={"wait": True, "output": 1})
    (await rig.chat(left, stream=True, script={"wait": True})).close()
    waiting = asyncio.create_task(rig.chat(poor, max_tokens=20))

    async def shown():
        metrics = await (await rig.session.get(f"http://127.0.0.1:{replica.health_port}/metrics")).text()
        return 'waiting_requests{reason="budget_held"} 1' in metrics and "open_holds 2" in metrics

    await rig.until(shown)
    replica.process.send_signal(signal.SIGTERM)
    assert (await waiting).status in (429, 503)
    if kind == "model":
        provider.go.set()
        assert (await stream.read()).endswith(b"[DONE]\n\n")
    assert await asyncio.to_thread(replica.process.wait) == 0
    assert await rig.held(poor) == await rig.held(left) == 0
    assert (await rig.settled(poor)).keys() == (await rig.settled(left)).keys() == {kind}
    assert "Traceback" not in replica.log.read_text()
