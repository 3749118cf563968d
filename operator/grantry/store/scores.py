"""What each run of some grants used, and how one was graded."""

from grantry.protocol.outcomes import Grading
from grantry.protocol.scores import Tallies, Tally
from grantry.store.database import Queryable

_GRANTS = (
    "select id, name from accounts where namespace = $1 and kind = 'grant' and name = any($2) and not retired"
)
_TALLIES = f"""
select run.name, runs.conclusion is not null or agent.started as started, agent.seconds, tokens.*, tools.*
from ({_GRANTS}) payer
join runs on runs.grant_id = payer.id
join accounts run on run.id = runs.account_id and not run.retired,
lateral (
    select array_agg(id) as attempts, bool_or((ending -> 'reachedMain')::boolean) as started,
           sum((ending -> 'seconds')::bigint - (ending -> 'setupSeconds')::bigint) as seconds
    from attempts where run_id = run.id and stage = 'agent'
) agent,
lateral (
    select sum(input + cached + cache_write + long_cache_write) as input_tokens, sum(output) as output_tokens
    from accounts purse join journal on account_id = purse.id,
         jsonb_to_record(detail) as usage (
             input bigint, cached bigint, cache_write bigint, long_cache_write bigint, output bigint)
    where purse.parent_id = run.id and purse.name = 'model' and journal.kind = 'model'
) tokens,
lateral (
    select count(succeeded) as tool_calls, count(*) filter (where succeeded) as tool_successes
    from records where run_id = run.id and attempt_id = any (agent.attempts)
) tools"""


async def tallies(db: Queryable, namespace: str, grants: list[str]) -> Tallies:
    query = (
        f"select name, snapshot #> '{{task, subtasks}}' from ({_GRANTS}) payer join grants on account_id = id"
    )
    return Tallies(
        subtasks={name: subtasks or [] for name, subtasks in await db.fetch(query, namespace, grants)},
        runs={
            row["name"]: Tally.model_validate({key: value for key, value in row.items() if value is not None})
            for row in await db.fetch(_TALLIES, namespace, grants)
        },
    )


async def grading(db: Queryable, run_id: int) -> Grading | None:
    found = await db.fetchval("select grading from runs where account_id = $1", run_id)
    return None if found is None else Grading.model_validate(found)
