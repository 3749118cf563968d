"""What each grant was made for."""

import secrets
from dataclasses import dataclass

from grantry.manifests.names import run_namespace
from grantry.protocol.plans import RunPlan, Snapshot
from grantry.store import ledger
from grantry.store.database import Connection, Queryable


@dataclass(frozen=True)
class GrantRecord:
    namespace: str
    snapshot: Snapshot
    runs_made: int


async def open_grant(
    db: Connection, parent_id: int, name: str, budget: int, snapshot: Snapshot, *, published: bool
) -> int:
    await ledger.make_room(db, parent_id, budget)
    return await add_grant(db, parent_id, name, budget, snapshot, published=published)


async def add_grant(
    db: Connection, parent_id: int, name: str, budget: int, snapshot: Snapshot, *, published: bool
) -> int:
    """For one that room has been made for."""
    grant_id = await ledger.insert(db, parent_id, None, "grant", name, budget)
    await db.execute(
        "insert into grants (account_id, namespace, published, snapshot) values ($1, $2, $3, $4)",
        grant_id,
        # Drawn, so that a grant never inherits the volumes of an earlier one with its name.
        run_namespace(name, secrets.token_hex(16)),
        published,
        snapshot.to_json(),
    )
    return grant_id


async def load(db: Queryable, grant_id: int) -> GrantRecord:
    (row,) = await db.fetch("select * from grants where account_id = $1", grant_id)
    return GrantRecord(row["namespace"], Snapshot.model_validate(row["snapshot"]), row["runs_made"])


async def unpublished(db: Queryable, call_id: int) -> dict[str, int]:
    """The call's grants whose objects are still to be made, by name."""
    rows = await db.fetch(
        """select name, id from grants join accounts on id = account_id
           where parent_id = $1 and not published and state <> 'Closed'""",
        call_id,
    )
    return {row["name"]: row["id"] for row in rows}


async def names_in_use(db: Queryable, call_id: int) -> list[str]:
    query = "select name from accounts where parent_id = $1 and kind = 'grant' and not retired"
    return [row["name"] for row in await db.fetch(query, call_id)]


async def namespace_of(db: Queryable, grant_id: int) -> str:
    return str(await db.fetchval("select namespace from grants where account_id = $1", grant_id))


async def mark_published(db: Queryable, grant_id: int) -> None:
    await db.execute("update grants set published = true where account_id = $1", grant_id)


async def set_runs_made(db: Queryable, grant_id: int, count: int) -> None:
    await db.execute("update grants set runs_made = $2 where account_id = $1", grant_id, count)


async def replace_snapshot(db: Queryable, grant_id: int, snapshot: Snapshot) -> None:
    await db.execute("update grants set snapshot = $2 where account_id = $1", grant_id, snapshot.to_json())


async def run_plans(db: Queryable, grant_id: int) -> list[tuple[RunPlan, bool]]:
    """Of each run that has a volume, the plan and whether the run is over."""
    rows = await db.fetch(
        "select plan, state = 'Closed' from runs join accounts on id = account_id where grant_id = $1",
        grant_id,
    )
    return [(RunPlan.model_validate(plan), over) for plan, over in rows]
