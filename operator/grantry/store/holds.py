"""Holds: money set aside for a request before it is sent, and settled once its cost is known."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

import asyncpg

from grantry.protocol.doors import LONGEST_CALL
from grantry.store.database import UNAVAILABLE, Pool, Queryable
from grantry.store.transcripts import Entry, Link

HEARTBEAT = timedelta(seconds=4)  # after five are missed, the schema's `abandoned` is true

# The controller makes the schema, and a gateway may start before it has.
NO_LEDGER = (*UNAVAILABLE, asyncpg.UndefinedTableError, asyncpg.UndefinedFunctionError)

type Kind = Literal["model", "search"]
type Outcome = Literal["held", "busy", "exhausted", "suspended", "gone"]


class HoldRequest(NamedTuple):
    id: str
    purse_id: int
    digest: bytes
    least: int
    most: int


class Settlement(NamedTuple):
    id: str
    purse_id: int
    kind: Kind
    cost: int | None  # None is unknown: the whole hold is charged, as an estimate
    detail: str | None  # JSON, for the journal


async def trade(
    db: Queryable,
    replica: int,
    settlements: Sequence[Settlement] = (),
    requests: Sequence[HoldRequest] = (),
    links: Sequence[Link] = (),
    entries: Sequence[Entry] = (),
) -> list[tuple[Outcome, int]]:
    """Commits all of these at once. Answers each request with its outcome and the amount held.

    Settlements, links and entries may be sent again: each takes effect once.
    """
    answers: list[tuple[Outcome, int]] = await db.fetchval(
        "select trade($1, $2, $3, $4, $5)", replica, settlements, requests, links, entries, timeout=10
    )
    return answers


async def report_alive(pool: Pool, replica: int) -> None:
    await pool.execute(
        "insert into replicas (id) values ($1) on conflict (id) do update set seen_at = now()",
        replica,
        timeout=HEARTBEAT.total_seconds(),
    )


async def expire_holds(pool: Pool) -> int:
    """Charges in full the holds that nobody will settle, and says how many there were."""
    abandoned = await pool.fetch(
        """
        with forgotten as (delete from replicas where seen_at < now() - $1::interval)
        select id, purse_id from holds where abandoned(replica, taken_at) or taken_at < now() - $1::interval
        """,
        2 * LONGEST_CALL,
    )
    if abandoned:
        detail = '{"reason": "the gateway never settled it"}'
        await trade(
            pool, 0, [Settlement(row["id"], row["purse_id"], "model", None, detail) for row in abandoned]
        )
    return len(abandoned)


async def was_exhausted(db: Queryable, purse_id: int) -> bool:
    """Whether the gateway has answered 402 for this purse, and its limit has not been raised since."""
    return bool(
        await db.fetchval(
            """
            select a.credit_limit <= e.credit_limit
            from exhaustions e join accounts a on a.id = e.purse_id where a.id = $1
            """,
            purse_id,
        )
    )
