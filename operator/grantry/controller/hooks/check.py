"""`helm test`: the servers answer, the ledger can be read, and the cluster enforces NetworkPolicy."""

import asyncio
import time

import aiohttp

from grantry.controller.metrics.families import LEDGER_UP
from grantry.protocol.doors import GATEWAY_PORT, HEALTH_PORT

_PATIENCE = 30  # for a controller that has just started, and for rules that reach a new pod late


async def _accepts(host: str, port: int) -> bool:
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(host, port), 2)
    except OSError:
        return False
    writer.close()
    return True


async def _problem_now(http: aiohttp.ClientSession, release: str, servers: list[str]) -> str | None:
    for server in servers:
        try:
            async with http.get(f"http://{release}-{server}:{HEALTH_PORT}/metrics") as response:
                metrics = await response.text()
        except (aiohttp.ClientError, TimeoutError) as error:
            return f"The {server} does not answer: {error!r}"
        if server == "controller" and f"\n{LEDGER_UP.name} 1" not in metrics:
            return "The controller cannot read PostgreSQL."
    # The same pods have just answered on another port, so only a policy can be in the way.
    if await _accepts(f"{release}-gateway", GATEWAY_PORT):
        return "The cluster does not enforce NetworkPolicy, so no run will start."
    return None


async def problem(release: str, servers: list[str]) -> str | None:
    deadline = time.monotonic() + _PATIENCE
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(10), raise_for_status=True) as http:
        while (found := await _problem_now(http, release, servers)) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(1)
    return found
