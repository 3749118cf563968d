"""What the grader's and the inspector's pods read of a run, and what they post."""

from grantry.protocol.checks import Twin
from grantry.protocol.outcomes import Conclusion, Grading, Inspection
from grantry.store.database import Queryable


async def outcomes(db: Queryable, run_id: int) -> tuple[Conclusion | None, Grading | None]:
    row = await db.fetchrow("select conclusion, grading from runs where account_id = $1", run_id)
    assert row, "a token's run exists"
    conclusion, grading = row
    return (
        None if conclusion is None else Conclusion.model_validate(conclusion),
        None if grading is None else Grading.model_validate(grading),
    )


async def model_purse(db: Queryable, run_id: int) -> int:
    """The purse that paid for the agent's model calls, under which their transcript is kept."""
    purse_id: int = await db.fetchval(
        "select id from accounts where parent_id = $1 and kind = 'purse' and name = 'model'", run_id
    )
    return purse_id


async def lineage(db: Queryable, run_id: int) -> list[int]:
    """The run, and those whose workspace it took over."""
    rows = await db.fetch(
        """with recursive line (id) as (
               values ($1::bigint)
               union select (plan->>'resumeFrom')::bigint from line join runs on account_id = id
           ) select id from line where id is not null""",
        run_id,
    )
    return [row["id"] for row in rows]


async def twins(db: Queryable, run_id: int, hashes: list[str]) -> list[Twin]:
    """One look into an index for each hash, however many runs there have been."""
    rows = await db.fetch(
        """with found as (
               select a.* from unnest($2::bytea[]) asked (sha256), lateral (
                   select * from artifacts where sha256 = asked.sha256
                   and namespace = (select namespace from accounts where id = $1) limit 1
               ) a where run_id <> all($3)
           ), makers as materialized (
               select run_id, number, (
                   select jsonb_build_object('tool', tool, 'seconds', seconds, 'command', left(command, 2000))
                   from records r, jsonb_to_record(event) e (tool text, seconds float8, command text)
                   where (r.run_id, r.number) = (f.run_id, f.number) and tool is not null
               ) as made_by from found f group by 1, 2
           )
           select encode(sha256, 'hex') as sha256, path, made_by,
                  (select name from accounts where id = f.run_id) as run,
                  (select name from papers p where p.run_id = f.run_id) as paper
           from found f join makers using (run_id, number)""",
        *(run_id, list(map(bytes.fromhex, hashes)), await lineage(db, run_id)),
    )
    return [Twin.model_validate(dict(row)) for row in rows]


async def keep_grading(db: Queryable, run_id: int, grading: Grading) -> None:
    """The first grading stands."""
    await db.execute(
        "update runs set grading = $2 where account_id = $1 and grading is null", run_id, grading.to_json()
    )


async def keep_inspection(db: Queryable, run_id: int, inspection: Inspection) -> None:
    """The first inspection stands."""
    query = "update runs set inspection = $2 where account_id = $1 and inspection is null"
    await db.execute(query, run_id, inspection.to_json())
