"""Grantry's side of a benchmark: a gateway as it is deployed, and a check that it did all of its work."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from grantry.api.settings import ModelSettings, SecretKey, Settings
from grantry.money.tariffs import Tokens, tariff_for
from grantry.store.database import Pool, connect
from grantry.store.schema import GATEWAY_ROLE, migrate
from hack.bench.processes import Server
from hack.bench.stand_ins import MODEL, USAGE
from hack.loopback.gateway import Replica, open_purse
from hack.loopback.postgres import Postgres
from hack.shell import HackError


@dataclass(frozen=True)
class Grantry:
    replicas: list[Server]
    tokens: list[str]
    pool: Pool
    cost: int  # of one call

    async def settled_calls(self) -> int:
        """Fails unless nothing is held, and every call was charged its exact cost and recorded."""
        for _ in range(100):  # the last settlements follow their answers
            if await self.pool.fetchval("select sum(held) = 0 from accounts"):
                break
            await asyncio.sleep(0.1)
        calls, wrong, recorded, held, spent = await self.pool.fetchval(
            """
            select (count(*), count(*) filter (where (kind, amount) <> ('model', $1)),
                    (select count(*) from transcripts where complete),
                    (select sum(held) from accounts), (select sum(spent) from accounts))
            from journal
            """,
            self.cost,
        )
        if wrong or held or recorded != calls or spent != calls * self.cost:
            raise HackError(f"The books are wrong: {calls=}, {wrong=}, {recorded=}, {held=}, {spent=}.")
        return int(calls)


@contextlib.asynccontextmanager
async def grantry(
    postgres: Postgres, folder: Path, upstream: str, *, replicas: int, purses: int
) -> AsyncIterator[Grantry]:
    # Priced by the library, which takes more memory than a price in the chart.
    secret = SecretKey(name="upstream", key="key")
    model = ModelSettings(base_url=f"{upstream}/v1", model=MODEL, api_key_secret=secret)
    (folder / "default").write_text("upstream-key")
    cost = tariff_for(model).cost(Tokens(input=USAGE["prompt_tokens"], output=USAGE["completion_tokens"]))
    database = postgres.create_database()
    async with contextlib.AsyncExitStack() as stack:
        pool = await connect(database.url())
        stack.callback(pool.terminate)
        await migrate(pool)
        servers = []
        for _ in range(replicas):
            replica = Replica(Settings(models={"default": model}), database.url(GATEWAY_ROLE), folder)
            await stack.enter_async_context(replica)
            servers.append(Server(replica.process.pid, replica.port))
        yield Grantry(servers, [(await open_purse(pool, 10**12)).token for _ in range(purses)], pool, cost)
