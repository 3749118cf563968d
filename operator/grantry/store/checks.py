"""What the grader's and the inspector's pods read of a run, and what they post."""

from grantry.protocol.outcomes import Conclusion, Grading, Inspection
from grantry.store.database import Connection, Pool


async def outcomes(connection: Connection | Pool, run_id: int) -> tuple[Conclusion | None, Grading | None]:
    row = await connection.fetchrow("select conclusion, grading from runs where account_id = $1", run_id)
    assert row, "a token's run exists"
    conclusion, grading = row
    return (
        None if conclusion is None else Conclusion.model_validate(conclusion),
        None if grading is None else Grading.model_validate(grading),
    )


async def model_purse(connection: Connection | Pool, run_id: int) -> int:
    """The purse that paid for the agent's model calls, under which their transcript is kept."""
    purse_id: int = await connection.fetchval(
        "select id from accounts where parent_id = $1 and kind = 'purse' and name = 'model'", run_id
    )
    return purse_id


async def keep_grading(connection: Connection | Pool, run_id: int, grading: Grading) -> None:
    """The first grading stands."""
    await connection.execute(
        "update runs set grading = $2 where account_id = $1 and grading is null", run_id, grading.to_json()
    )


async def keep_inspection(connection: Connection | Pool, run_id: int, inspection: Inspection) -> None:
    """The first inspection stands."""
    await connection.execute(
        "update runs set inspection = $2 where account_id = $1 and inspection is null",
        *(run_id, inspection.to_json()),
    )
