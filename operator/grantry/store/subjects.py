"""What a trace is about."""

from datetime import datetime
from typing import NamedTuple

from grantry.store.database import Pool


class Subject(NamedTuple):
    id: int
    namespace: str
    kind: str
    name: str
    opened_at: datetime


async def subject_of(pool: Pool, purse_id: int) -> Subject:
    """The run, call or errand that a purse belongs to."""
    row = await pool.fetchrow(
        """select id, namespace, kind, name, opened_at from accounts
           where id = (select coalesce(parent_id, id) from accounts where id = $1)""",
        purse_id,
    )
    assert row, "accounts are never deleted"
    return Subject(*row)
