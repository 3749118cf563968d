"""Connections to PostgreSQL."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import asyncpg
import pydantic_core

if TYPE_CHECKING:
    type Pool = asyncpg.Pool[asyncpg.Record]
    type Connection = asyncpg.Connection[asyncpg.Record] | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Pool, Connection = asyncpg.Pool, asyncpg.Connection

type Queryable = Connection | Pool  # for a query that may, and need not, be part of a transaction

# What a query raises when the server is down, restarting or out of reach.
UNAVAILABLE = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,  # on an idle connection, between the server's last words and its closing
)


def storable(value: Any) -> Any:
    """Replaces what PostgreSQL cannot keep in text or JSON: NUL and lone surrogates."""
    match value:
        case str():
            return value.encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")
        case dict():
            return {storable(key): storable(item) for key, item in value.items()}
        case list():
            return [storable(item) for item in value]
    return value


def _encode(value: Any) -> str:
    """Cleans only what needs it: walking a large value costs many times more than writing it."""
    with suppress(pydantic_core.PydanticSerializationError):  # for a lone surrogate
        if b"\\u0000" not in (text := pydantic_core.to_json(value, inf_nan_mode="null")):
            return text.decode()
    return pydantic_core.to_json(storable(value), inf_nan_mode="null").decode()


async def _set_up(connection: Connection) -> None:
    # The planner overestimates the ledger's subtrees, and would spend 100 ms compiling a query of 1 ms.
    await connection.execute("set jit = off")
    await connection.set_type_codec(
        "jsonb", encoder=_encode, decoder=pydantic_core.from_json, schema="pg_catalog"
    )


async def _keep_session(_: Connection) -> None:
    """Nothing else leaves session state behind, so a released connection needs no reset round trip."""


async def connect(url: str | None = None, *, size: int = 8) -> Pool:
    """A pool that connects on demand, so that a program can start, and say so, while PostgreSQL is down."""
    return await asyncpg.create_pool(
        url or os.environ["DATABASE_URL"],
        min_size=0,
        max_size=size,
        init=_set_up,
        reset=_keep_session,
        timeout=3,
        command_timeout=30,
    )


@asynccontextmanager
async def one_moment(pool: Pool) -> AsyncIterator[Connection]:
    """For queries that must all read the same moment."""
    async with pool.acquire() as db, db.transaction(isolation="repeatable_read", readonly=True):
        yield db
