"""The tokens that the gateway and the proxy accept, and who each belongs to."""

import secrets
from typing import NamedTuple

from grantry.protocol.doors import Scope, token_digest
from grantry.store.database import Connection, Pool, Queryable


class Caller(NamedTuple):
    scope: Scope
    purse_id: int
    model: str | None
    run_id: int | None
    attempt_id: int | None
    digest: bytes


async def issue(
    db: Queryable,
    scope: Scope,
    purse_id: int,
    model: str | None,
    run_id: int | None = None,
    attempt_id: int | None = None,
) -> str:
    token = f"grantry-{secrets.token_hex(24)}"
    await db.execute(
        """insert into tokens (digest, scope, purse_id, model, run_id, attempt_id)
           values ($1, $2, $3, $4, $5, $6)""",
        token_digest(token),
        scope,
        purse_id,
        model,
        run_id,
        attempt_id,
    )
    return token


async def find_caller(pool: Pool, digest: bytes) -> Caller | None:
    row = await pool.fetchrow(
        "select scope, purse_id, model, run_id, attempt_id, digest from tokens where digest = $1",
        digest,
        timeout=5,
    )
    return Caller(*row) if row else None


async def renew_restored(db: Connection, city_id: int) -> None:
    """A token that came out of a dump takes no holds before this: its purse may have spent more since."""
    await db.execute(
        """update tokens t set written_by = default where t.xmin <> written_by
           and (select path[1] = $1 and state = 'Open' from accounts where id = purse_id)""",
        city_id,
    )
