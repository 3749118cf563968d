"""Who a token belongs to."""

from typing import NamedTuple

from grantry.protocol.doors import Scope
from grantry.store.database import Pool


class Caller(NamedTuple):
    scope: Scope
    purse_id: int
    model: str | None
    run_id: int | None
    attempt_id: int | None
    digest: bytes


async def find_caller(pool: Pool, digest: bytes) -> Caller | None:
    row = await pool.fetchrow(
        "select scope, purse_id, model, run_id, attempt_id, digest from tokens where digest = $1",
        digest,
        timeout=5,
    )
    return Caller(*row) if row else None
