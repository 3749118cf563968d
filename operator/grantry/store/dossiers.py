"""All that is known of one run, for the mayor."""

from grantry.money.tariffs import Tokens
from grantry.protocol.dossier import Background, PodLife, Progress, RefusedUrl
from grantry.protocol.transcript import ModelCall
from grantry.store import checks, records, refusals, runs, transcripts
from grantry.store.database import Pool, one_moment


async def progress(pool: Pool, run_id: int) -> Progress:
    """From one snapshot, so that the counts of a run that has ended are final."""
    async with one_moment(pool) as db:
        run, refused = await runs.load(db, run_id), await refusals.listed(db, run_id)
        entries = await db.fetchval("select coalesce(max(number), 0) from records where run_id = $1", run_id)
        calls = 0
        if run.plan.agent.type != "Builtin":
            calls = await transcripts.count(db, await checks.model_purse(db, run_id))
    pods = [
        PodLife(
            number=each.number,
            stage=each.stage,
            started_at=each.started_at,
            ended_at=each.ended_at,
            **each.ending.model_dump(include={"cause", "message"}) if each.ending else {},
        )
        for each in run.attempts
    ]
    return Progress(
        agent=run.plan.agent.type,
        model=run.plan.model,
        entries=entries,
        calls=calls,
        pods=pods,
        refusals=[RefusedUrl(**each._asdict()) for each in refused],
        conclusion=run.conclusion,
        grading=run.grading,
        inspection=run.inspection,
        ending=run.finish and f"{run.finish.phase} ({run.finish.stop_reason}). {run.finish.message}".strip(),
    )


async def background(pool: Pool, run_id: int) -> Background:
    snapshot, plan = await records.funding(pool, run_id)
    tokens = await pool.fetch(
        """select kind_of_token, sum((detail ->> kind_of_token)::bigint)::bigint
           from journal, unnest($2::text[]) kind_of_token
           where account_id = $1 and kind = 'model' and detail ? kind_of_token group by 1""",
        *(await checks.model_purse(pool, run_id), Tokens._fields),
    )
    return Background(
        prompt=snapshot.task.description if snapshot.task else snapshot.brief or "",
        tokens={each[0]: each[1] for each in tokens},
        inventory=await pool.fetchval("select inventory from kept_files where run_id = $1", run_id),
        disk=plan.disk,
    )


async def calls(pool: Pool, run_id: int, after: int) -> list[ModelCall]:
    return await transcripts.page(pool, await checks.model_purse(pool, run_id), after)


async def kept_archive(pool: Pool, run_id: int) -> bytes | None:
    archive: bytes | None = await pool.fetchval("select archive from kept_files where run_id = $1", run_id)
    return archive
