"""Runs and their attempts."""

from dataclasses import dataclass
from datetime import datetime

from grantry.lifecycle.pods import Ending
from grantry.lifecycle.runs import Attempt, Finish
from grantry.manifests.names import job_name
from grantry.money import prices
from grantry.money.accounts import Account
from grantry.protocol.outcomes import Conclusion, Grading, Inspection
from grantry.protocol.plans import RunPlan, Stage
from grantry.store import checks, filing, ledger
from grantry.store.database import Connection, Queryable


class GpuCapError(Exception):
    def __init__(self, in_use: int) -> None:
        self.in_use = in_use


@dataclass(frozen=True)
class RunRecord:
    plan: RunPlan
    attempts: list[Attempt]
    conclusion: Conclusion | None
    grading: Grading | None
    inspection: Inspection | None
    finish: Finish | None


async def open_run(db: Connection, grant_id: int, name: str, plan: RunPlan) -> int:
    grant = await ledger.get(db, grant_id)
    if grant.forgotten or grant.state == "Closed":  # a grant is reopened with its whole budget, or not at all
        raise ledger.SuspendedError
    run_id = await ledger.open_with_purses(db, grant_id, "run", name, prices.purses(plan))
    await db.execute(
        "insert into runs (account_id, grant_id, plan) values ($1, $2, $3)", run_id, grant_id, plan.to_json()
    )
    return run_id


async def load(db: Queryable, run_id: int) -> RunRecord:
    attempts = await db.fetch(
        """select id, stage, number, job, seconds, created_at, launched, started_at, ended_at, ending
           from attempts where run_id = $1 order by number""",
        run_id,
    )
    (run,) = await db.fetch("select * from runs where account_id = $1", run_id)
    return RunRecord(
        plan=RunPlan.model_validate(run["plan"]),
        attempts=[
            Attempt(**{**row, "ending": row["ending"] and Ending.model_validate(row["ending"])})
            for row in attempts
        ],
        conclusion=run["conclusion"] and Conclusion.model_validate(run["conclusion"]),
        grading=None if run["grading"] is None else Grading.model_validate(run["grading"]),
        inspection=run["inspection"] and Inspection.model_validate(run["inspection"]),
        finish=run["ending"] and Finish.model_validate(run["ending"]),
    )


async def begin_attempt(
    db: Connection, run: Account, stage: Stage, seconds: int, gpus: int, gpu_cap: int | None = None
) -> None:
    (row,) = await db.fetch(
        """select state, forgotten, namespace, (select count(*) from attempts where run_id = $1) as number
           from accounts where id = $1""",
        run.id,
    )
    if row["state"] != "Open" or row["forgotten"]:
        raise ledger.SuspendedError
    if gpus and gpu_cap is not None:
        # The cap spans the namespace's cities, so the city's lock is not enough.
        await db.execute("select pg_advisory_xact_lock(hashtext('gpus of ' || $1))", row["namespace"])
        in_use = await db.fetchval(
            """select coalesce(sum(gpus), 0) from attempts join accounts a on a.id = run_id
               where ended_at is null and namespace = $1""",
            row["namespace"],
        )
        if in_use + gpus > gpu_cap:
            raise GpuCapError(in_use)
    await db.execute(
        "insert into attempts (run_id, stage, number, job, seconds, gpus) values ($1, $2, $3, $4, $5, $6)",
        run.id,
        stage,
        row["number"],
        job_name(run.name, run.id, stage, row["number"]),
        seconds,
        gpus,
    )


async def mark_launched(db: Queryable, attempt_id: int, started_at: datetime | None = None) -> None:
    await db.execute(
        "update attempts set launched = true, started_at = $2 where id = $1", attempt_id, started_at
    )


async def bill(db: Connection, run_id: int, plan: RunPlan, attempt: Attempt, ending: Ending) -> None:
    """Charges an attempt's time, and ends its tokens."""
    await db.execute("delete from tokens where attempt_id = $1", attempt.id)
    await db.execute(
        "update attempts set ended_at = now(), ending = $2 where id = $1 and ended_at is null",
        attempt.id,
        ending.to_json(),
    )
    if attempt.stage == "grader" and ending.cause == "Overloaded":
        # The agent's code or files brought the pod down, and would again: the work earns nothing.
        grading = Grading(problem=f"The work overloaded the grader's pod. {ending.message}"[:4000])
        await checks.keep_grading(db, run_id, grading)
    purse = (await ledger.purses(db, run_id))["compute" if attempt.stage == "agent" else "checks"]
    cost = prices.compute_cost(plan.pods[attempt.stage].hourly, ending.seconds)
    detail = {"job": attempt.job, "seconds": ending.seconds}
    await ledger.charge(db, purse.id, "compute", cost, f"attempt/{attempt.id}", detail)


async def finish(db: Connection, run_id: int, outcome: Finish) -> bool:
    """False while a model call is still in flight."""
    if closed := await ledger.close(db, run_id):
        await db.execute(
            "update runs set ending = $2 where account_id = $1 and ending is null", run_id, outcome.to_json()
        )
        await filing.file(db, run_id)
    return closed


async def has_job(db: Queryable, namespace: str, job: str) -> bool:
    query = """select true from grants g join runs r on r.grant_id = g.account_id
               join attempts on run_id = r.account_id where g.namespace = $1 and job = $2"""
    return bool(await db.fetchval(query, namespace, job))


async def of_live_job(db: Queryable, namespace: str, job: str) -> tuple[str, str] | None:
    """The namespace and name of the run that pays for a Job, if one does."""
    row = await db.fetchrow(
        """select a.namespace, a.name from attempts join accounts a on a.id = run_id
           join grants g on g.account_id = a.parent_id
           where job = $2 and ended_at is null and g.namespace = $1""",
        namespace,
        job,
    )
    return (row[0], row[1]) if row else None
