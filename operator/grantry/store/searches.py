"""What each run searched for, and what it was shown."""

from grantry.store.database import Queryable, storable

MOST_PER_RUN = 2000  # free searches would otherwise have no bound


async def begin(db: Queryable, run_id: int, kind: str, query: str) -> int | None:
    """Records a query before it is sent. None if the run has had all its searches."""
    search_id: int | None = await db.fetchval(
        """insert into searches (run_id, kind, query)
           select $1, $2, $3 where (select count(*) from searches where run_id = $1) < $4 returning id""",
        *(run_id, kind, storable(query), MOST_PER_RUN),
    )
    return search_id


async def finish(db: Queryable, search_id: int, shown: list[str]) -> None:
    await db.execute("update searches set shown = $2 where id = $1", search_id, shown)


async def queries(db: Queryable, run_id: int) -> list[str]:
    """Each once, in the order of first asking."""
    rows = await db.fetch(
        "select query from searches where run_id = $1 group by query order by min(id)", run_id
    )
    return [row["query"] for row in rows]
