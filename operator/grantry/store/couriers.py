"""Which runs have a courier, and where it serves."""

from datetime import datetime

from grantry.protocol.couriers import Courier
from grantry.store.database import Queryable


async def find(db: Queryable, run_id: int) -> Courier | None:
    row = await db.fetchrow("select request, address, problem from couriers where run_id = $1", run_id)
    return Courier.model_validate(dict(row)) if row else None


async def save(db: Queryable, run_id: int, courier: Courier) -> datetime:
    """Returns when it was first saved."""
    sent_at: datetime = await db.fetchval(
        """insert into couriers (run_id, request, address, problem) values ($1, $2, $3, $4)
           on conflict (run_id) do update set address = $3, problem = $4 returning sent_at""",
        *(run_id, courier.request, courier.address, courier.problem),
    )
    return sent_at


async def forget(db: Queryable, run_id: int) -> None:
    await db.execute("delete from couriers where run_id = $1", run_id)


async def at_work(db: Queryable, grant_id: int) -> int:
    count: int = await db.fetchval(
        """select count(*) from couriers join runs on account_id = run_id
           where grant_id = $1 and problem is null""",
        grant_id,
    )
    return count
