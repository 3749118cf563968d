"""What the egress proxy refused each run."""

from datetime import datetime
from typing import NamedTuple

from grantry.store.database import Pool, Queryable, storable


class Refusal(NamedTuple):
    reason: str
    url: str
    """As the run asked for it. Empty for the sum of those that were counted and not kept."""
    times: int
    first_at: datetime


async def record(pool: Pool, digest: bytes, reason: str, url: str) -> None:
    await pool.execute("select record_refusal($1, $2, $3)", digest, reason, storable(url))


async def count(db: Queryable, run_id: int) -> int:
    total: int = await db.fetchval(
        "select coalesce(sum(count), 0)::bigint from refusals where run_id = $1", run_id
    )
    return total


async def listed(db: Queryable, run_id: int) -> list[Refusal]:
    rows = await db.fetch(
        "select reason, url, count, first_at from refusals where run_id = $1 order by first_at", run_id
    )
    return [Refusal(*row) for row in rows]
