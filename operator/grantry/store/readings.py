"""What the metrics read. No query here grows with a city's history."""

from dataclasses import dataclass
from typing import NamedTuple

from grantry.money.accounts import Account
from grantry.protocol.telemetry import REPORT_SECONDS
from grantry.store import ledger
from grantry.store.database import Pool, Queryable, one_moment

# What has closed is shown for a while, so that its last figures are scraped.
LINGER_MINUTES = 15
_ENTRIES_AT_ONCE = 100_000


class Tally(NamedTuple):
    city_id: int
    lab: str  # empty unless a proposal's grant paid
    purpose: str
    model: str
    amount: int
    input: int
    cached: int
    output: int
    gpu_seconds: int


class RunningPod(NamedTuple):
    path: list[int]  # of its run's account
    hourly: int
    seconds: int  # so far
    gpus: int
    gpu_utilization: list[float]


class CityAccount(NamedTuple):
    id: int
    namespace: str
    name: str
    pool: int


@dataclass(frozen=True)
class Reading:
    """The ledger at one moment."""

    cities: list[CityAccount]
    tallies: list[Tally]
    commitments: list[Account]  # calls, grants and errands that are live or lingering
    labs: dict[int, str]  # by grant
    pods: list[RunningPod]


def _sums(entries: str) -> str:
    def tokens(*kinds: str) -> str:
        return " + ".join(f"coalesce(sum((usage -> '{kind}')::bigint), 0)::bigint" for kind in kinds)

    return f"""
        select city_id, lab, purpose, model, sum(amount)::bigint,
               {tokens("input", "cache_write", "long_cache_write")}, {tokens("cached")}, {tokens("output")},
               coalesce(sum(gpu_seconds), 0)::bigint
        from spending where {entries} group by 1, 2, 3, 4"""


async def advance_tallies(pool: Pool) -> None:
    """Adds the entries that the last call saw.

    Entries commit out of order, so this waits until every transaction older than that call has ended.
    """
    await pool.execute(
        f"""with before as (
                select tallied, seen, (select max(id) from journal) as newest from tally_mark
                where age(xmin) > age(pg_snapshot_xmin(pg_current_snapshot())::xid)
            ), moved as (
                update tally_mark m set tallied = b.seen, seen = least(newest, b.seen + {_ENTRIES_AT_ONCE})
                from before b where (m.tallied, m.seen) = (b.tallied, b.seen) and b.tallied < newest
                returning b.*
            )
            insert into tallies as t
            {_sums("id > (select tallied from moved) and id <= (select seen from moved)")}
            on conflict (city_id, lab, purpose, model) do update set
                amount = t.amount + excluded.amount, input = t.input + excluded.input,
                cached = t.cached + excluded.cached, output = t.output + excluded.output,
                gpu_seconds = t.gpu_seconds + excluded.gpu_seconds"""
    )


async def city_accounts(db: Queryable, names: list[tuple[str, str]]) -> list[CityAccount]:
    """For these namespaces and names."""
    rows = await db.fetch(
        """select id, namespace, name, credit_limit
           from accounts join unnest($1::text[], $2::text[]) wanted(namespace, name) using (namespace, name)
           where kind = 'city' and not retired""",
        [namespace for namespace, _ in names],
        [name for _, name in names],
    )
    return [CityAccount(*row) for row in rows]


async def read(pool: Pool, names: list[tuple[str, str]]) -> Reading:
    async with one_moment(pool) as db:
        # The planner cannot know how few rows these are, and would scan whole tables.
        await db.execute("set local enable_seqscan = off")
        cities = await city_accounts(db, names)
        ids = [city.id for city in cities]
        tallies = await db.fetch(
            f"""select * from (table tallies union all {_sums("id > (select tallied from tally_mark)")}) t
                where city_id = any($1)""",
            ids,
        )
        commitments = await ledger.select(
            db,
            f"""a.path[1] = any($1) and not a.retired and a.id = any(array(
                    select id from accounts where state <> 'Closed' and kind in ('call', 'grant', 'errand')
                    union select id from accounts where kind in ('call', 'grant')
                    and closed_at > now() - interval '{LINGER_MINUTES} minutes'
                ))""",
            ids,
        )
        labs = await db.fetch(
            "select grant_id, lab from proposals where grant_id = any($1)", [each.id for each in commitments]
        )
        pods = await db.fetch(
            f"""select a.path, (plan -> 'pods' -> stage -> 'hourly')::bigint,
                       least(seconds, greatest(extract(epoch from now() - started_at), 0))::integer, gpus,
                       case when gpus_reported_at > now() - interval '{4 * REPORT_SECONDS} seconds'
                            then gpu_utilization[:gpus] else '{{}}' end
                from attempts join runs on account_id = run_id join accounts a on a.id = run_id
                where ended_at is null and started_at is not null and a.path[1] = any($1)""",
            ids,
        )
    return Reading(
        cities,
        [Tally(*row) for row in tallies],
        commitments,
        {row["grant_id"]: row["lab"] for row in labs},
        [RunningPod(*row) for row in pods],
    )


async def note_gpus(pool: Pool, attempt_id: int, utilization: list[float]) -> None:
    await pool.execute(
        "update attempts set gpu_utilization = $2, gpus_reported_at = now() where id = $1",
        attempt_id,
        utilization,
    )
