"""The gateway beside LiteLLM's proxy and beside bare forwarding, on the same provider."""

from pathlib import Path

from hack.bench import litellm
from hack.bench.load import CONVERSATIONS, Load, Result, drive
from hack.bench.processes import stand_in
from hack.bench.replicas import grantry
from hack.bench.report import Table
from hack.bench.stand_ins import CHUNKS
from hack.loopback.postgres import Postgres
from hack.shell import HackError

SECONDS, WARM_UP_SECONDS = 10, 1
THROUGHPUT = {
    "32 connections, 4 kB bodies": (Load(32, 4_000, 400), 25),
    "32 connections, 200 kB bodies": (Load(32, 200_000, 2_000), 12),
    f"32 connections, streams of {CHUNKS} chunks": (Load(32, 4_000, 400, stream=True), 10),
}
ALONE = Load(1, 4_000, 400)


async def measure(postgres: Postgres, folder: Path) -> Table:
    columns = ["Load", "Forwarding alone", "Grantry", f"LiteLLM {litellm.version()}", "Ratio", "Target"]
    table = Table("The gateway beside LiteLLM", columns)
    async with (
        stand_in(folder) as upstream,
        stand_in(folder, f"--forward-to={upstream.url}") as forwarder,
        litellm.proxy(folder, upstream.url) as rival,
        grantry(postgres, folder, upstream.url, replicas=1, purses=CONVERSATIONS) as gateway,
    ):
        tokens = gateway.tokens
        servers = {forwarder: tokens, gateway.replicas[0]: tokens, rival: [litellm.KEY] * CONVERSATIONS}
        answered = 0

        async def compare(load: Load, seconds: int) -> list[Result]:
            nonlocal answered
            results = []
            for server, keys in servers.items():
                await drive(
                    server, keys, Load(1, load.body_bytes, load.turn_bytes, load.stream), WARM_UP_SECONDS
                )
                results.append(
                    await drive(server, keys, load, seconds // 2 if server is forwarder else seconds)
                )
            answered += results[1].answered
            return results

        direct = (await drive(upstream, tokens, ALONE, SECONDS // 4)).median_ms
        added = [result.median_ms - direct for result in await compare(ALONE, SECONDS // 2)]
        for name, (load, target) in THROUGHPUT.items():
            results = await compare(load, SECONDS)
            cells = (f"{each.per_second:,.0f}/s ({each.cpu_ms:.2f} ms)" for each in results)
            ratio = results[1].per_second / results[2].per_second
            table.add(name, *cells, f"{ratio:.1f}x", target=f"at least {target}x", met=ratio >= target)
        megabytes = [server.peak_megabytes() for server in servers]
        for name, figures, unit, target in (
            ("One connection, median latency added", added, "{:.2f} ms", 7),
            ("Peak memory", megabytes, "{:.0f} MB", 2),
        ):
            ratio = figures[2] / figures[1]
            cells = (unit.format(figure) for figure in figures)
            table.add(name, *cells, f"1/{ratio:.1f}", target=f"at most 1/{target}", met=ratio >= target)
        if (settled := await gateway.settled_calls()) < answered:
            raise HackError(f"The gateway answered {answered} calls, and settled only {settled}.")
    return table
