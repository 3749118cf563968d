"""All that a report needs of a city or a call, from one snapshot."""

from collections import defaultdict
from datetime import datetime, timedelta
from heapq import nlargest

from grantry.api.proposal import JudgeReview
from grantry.money.accounts import Account, available
from grantry.money.amounts import dollars
from grantry.protocol.report import (
    MAX_CALLS,
    MAX_DECLINES,
    MAX_INTERVALS,
    MAX_PAPERS,
    MAX_PLACES,
    MAX_POINTS,
    MAX_RANKINGS,
    MAX_SPLITS,
    Balance,
    CallLine,
    Decline,
    Effort,
    Exhibit,
    Interval,
    Place,
    Ranking,
    Report,
    Spending,
    Split,
    Totals,
)
from grantry.society import excerpts
from grantry.society.excerpts import clipped
from grantry.store import audit, ledger, library
from grantry.store.database import Connection, Pool, one_moment

_HOUR, _DAY = 3600, 86400
_STEPS = (
    1,
    5,
    15,
    60,
    300,
    900,
    _HOUR,
    3 * _HOUR,
    12 * _HOUR,
    _DAY,
    7 * _DAY,
    14 * _DAY,
    28 * _DAY,
    364 * _DAY,
)

# In these, $1 is the path of the city or the call.
_CHARGES = "accounts a join journal j on j.account_id = a.id where under(a.path, $1) and j.kind <> 'limit'"
_RUNS = """accounts a join runs r on r.account_id = a.id and under(a.path, $1)
           left join papers p on p.run_id = a.id"""
_ANSWERS = """count(*) filter (where answer->>'decision' = 'Propose') as proposed,
              count(*) filter (where answer->>'decision' = 'Decline') as declined,
              count(grant_id) as funded"""
_SPENT = "(select sum(spent) / 1e6 from accounts where under(path, a.path))::float8"


async def _balance(db: Connection, root: Account) -> Balance:
    if root.kind == "city":
        unclaimed = available(root.limit, await ledger.children(db, root.id))
    else:
        unclaimed = root.limit - root.claim
    return Balance(
        limit=dollars(root.limit),
        spent=dollars(root.spent),
        reserved=dollars(root.limit - root.spent - unclaimed),
        unclaimed=dollars(unclaimed),
        faults=len(await audit.faults(db, root.city_id)),
    )


async def _totals(db: Connection, root: Account) -> Totals:
    (row,) = await db.fetch(
        f"""with held as (select id from accounts where under(path, $1) and kind = 'call'),
            work as (select a.state, r.grant_id, p.run_id, p.cleared, has_paper, standing from {_RUNS})
            select (select count(*) from held) as calls, answers.*, ends.*,
                   (select coalesce(jsonb_object_agg(standing, count), '{{}}') from (
                       select standing, count(*) from work where cleared and has_paper group by standing
                   ) counts) as standings,
                   (select count(*) from work join proposals using (grant_id)
                    where run_id is not null and decision ? 'score') as efforts
            from (select {_ANSWERS} from held join proposals on call_id = id) answers, (
                select count(*) filter (where run_id is null and state <> 'Closed') as running,
                       count(run_id) as ended, count(*) filter (where has_paper) as papers,
                       count(run_id) filter (where cleared is not true) as uncleared from work
            ) ends""",
        root.path,
    )
    return Totals(**row)


async def _spending(db: Connection, root: Account) -> Spending:
    ((first, last),) = await db.fetch(f"select min(at), max(at) from {_CHARGES}", root.path)
    span = (last - first).total_seconds() if first else 0
    step = next((each for each in _STEPS if span / each < MAX_INTERVALS - 1), _STEPS[-1])
    # A purse has one lab and one purpose, so any of its entries can stand for the others.
    rows = await db.fetch(
        f"""with sums as (
                select min(j.id) as id, a.path[cardinality($1::bigint[]) + 1] as branch, sum(amount) as total,
                       date_bin($2, at, '2001-01-01Z') as start
                from {_CHARGES} group by a.id, start
            ), named as (
                select sums.*, lab, purpose from sums,
                       lateral (select lab, purpose from spending where id = sums.id limit 1) entry
            )
            select totals.*, name, kind from (
                select start, purpose, lab, branch, sum(total)::bigint as amount from named
                group by grouping sets ((start, purpose), (purpose), (lab), (branch))
            ) totals left join accounts on id = branch order by start, purpose""",
        *(root.path, timedelta(seconds=step)),
    )
    spent: dict[datetime | None, dict[str, float]] = defaultdict(dict)
    for row in rows:
        if row["purpose"]:
            spent[row["start"]][row["purpose"]] = dollars(row["amount"])
    return Spending(
        by_purpose=spent[None],
        by_account=excerpts.breakdown((r["name"], r["kind"], r["amount"]) for r in rows if r["branch"]),
        by_lab=excerpts.breakdown((r["lab"], None, r["amount"]) for r in rows if r["lab"] is not None),
        first=first,
        last=last,
        step=step,
        intervals=[Interval(start=start, spent=parts) for start, parts in spent.items() if start],
    )


async def _calls(db: Connection, root: Account) -> list[CallLine]:
    rows = await db.fetch(
        f"""select id, name, rules->>'form' as form, announcement->>'brief' as brief, opened_at,
                   case when state = 'Closed' then closed_at end as closed_at, retired as deleted,
                   (credit_limit / 1e6)::float8 as budget, {_SPENT} as spent, answers.*
            from (select * from accounts where under(path, $1) and kind = 'call' order by id desc limit $2) a
                 join calls on account_id = id,
                 lateral (select {_ANSWERS} from proposals where call_id = a.id) answers
            order by id""",
        *(root.path, MAX_CALLS),
    )
    return [CallLine(**dict(row) | {"brief": row["brief"] and clipped(row["brief"])}) for row in rows]


async def _places(db: Connection, call: CallLine) -> list[Place]:
    rows = await db.fetch(
        """select row_number() over (order by rank, grant_id is null, score desc nulls last, name)
                      as position,
                  name, lab || '/' || investigator as author, answer->>'title' as title, reason as outcome,
                  rank, score, handicap, (cost / 1e6)::float8 as cost,
                  jsonb_path_query_array(reviews, '$.judge') as judges,
                  jsonb_path_query_array(reviews, '$.score') as given
           from proposals, jsonb_to_record(coalesce(decision, '{}'))
                as (reason text, rank integer, score float8, handicap float8, cost bigint, reviews jsonb)
           where call_id = $1 and answer->>'decision' = 'Propose' order by position""",
        call.id,
    )
    return [
        Place(**row, scores=dict(zip(row["judges"] or [], row["given"] or [], strict=True))) for row in rows
    ]


async def _ranking(db: Connection, call: CallLine, places: list[Place], room: int) -> Ranking:
    declines = await db.fetch(
        """select min(lab || '/' || investigator) as author, answer->>'title' as title,
                  coalesce(answer->>'argument', '') as argument, count(*) as times
           from proposals where call_id = $1 and answer->>'decision' = 'Decline'
           group by title, argument order by times desc, author limit $2""",
        *(call.id, MAX_DECLINES * room),
    )
    query = "select rules#>'{review,minimumScore}' from calls where account_id = $1"
    funded = [each for each in places if each.outcome == "Funded"]
    line = funded[-1].position if funded else 0
    return Ranking(
        call=call,
        minimum_score=await db.fetchval(query, call.id) if call.form == "Society" else None,
        line=line,
        places=excerpts.around_the_line(places, line, MAX_PLACES * room),
        funded_bands=excerpts.bands(each.score for each in funded),
        all_bands=excerpts.bands(each.score for each in places),
        declines=[Decline(**dict(row) | {"argument": clipped(row["argument"])}) for row in declines],
    )


async def _questions(db: Connection, calls: list[CallLine]) -> dict[str, str]:
    """What each judge was last asked."""
    rows = await db.fetch(
        """select judge->>'name', judge->>'question'
           from calls, jsonb_array_elements(rules#>'{review,judges}') judge
           where account_id = any($1) and rules->>'form' = 'Society' order by account_id""",
        [call.id for call in calls],
    )
    return {row[0]: row[1] for row in rows}


async def _split(db: Connection, call: CallLine, place: Place) -> Split:
    query = "select decision->'reviews' from proposals where call_id = $1 and name = $2"
    found = await db.fetchval(query, call.id, place.name)
    reviews = [JudgeReview(**each | {"rationale": clipped(each["rationale"])}) for each in found]
    return Split(call=call.name, title=place.title, reviews=reviews)


async def _efforts(db: Connection, root: Account) -> list[Effort]:
    rows = await db.fetch(
        f"""select name, score, cleared, outcome, {_SPENT} as cost, (
                       select coalesce(sum((ending->'seconds')::bigint - (ending->'setupSeconds')::bigint), 0)
                       from attempts where run_id = a.id and stage = 'agent')::float8 as seconds
            from (select a.id, a.path, p.name, decision->'score' as score, p.cleared,
                         listing->>'outcome' as outcome
                  from {_RUNS} join proposals using (grant_id)
                  where p.run_id is not null and decision ? 'score' order by a.id desc limit $2) a
            order by id""",
        *(root.path, MAX_POINTS),
    )
    return [Effort(**row) for row in rows]


async def _papers(db: Connection, root: Account) -> list[Exhibit]:
    """Disputed ones first, then tested ones, then the newest. Tests of others follow, and the uncleared."""
    rows = await db.fetch(
        f"""select p.name from {_RUNS} where has_paper
            order by p.cleared is not true, standing <> 'Disputed', standing = 'Unverified',
                     verifies is not null, a.id desc limit $2""",
        *(root.path, MAX_PAPERS),
    )
    mayor = library.Viewer(root.city_id, mayor=True)
    papers = [paper for row in rows if (paper := await library.read(db, mayor, row[0]))]
    hinted = await db.fetchval(
        """select array(select name from papers join runs on account_id = run_id
                        where city_id = $1 and name = any($2) and (plan->'showHint')::boolean)""",
        *(root.city_id, [each.name for paper in papers for each in (paper, *paper.verifications)]),
    )
    return [excerpts.exhibit(paper, hinted) for paper in papers]


async def report(pool: Pool, city: Account, call: Account | None) -> Report:
    async with one_moment(pool) as db:
        root = await ledger.get(db, (call or city).id)
        calls = await _calls(db, root)
        ranked = [(each, await _places(db, each)) for each in calls[-MAX_RANKINGS:]]
        placed = [(each, place) for each, places in ranked for place in places]
        widest = nlargest(MAX_SPLITS, placed, key=lambda pair: excerpts.disagreement(pair[1]))
        questions = await _questions(db, calls)
        return Report(
            city=city.name,
            call=call.name if call else None,
            balance=await _balance(db, root),
            totals=await _totals(db, root),
            spending=await _spending(db, root),
            calls=calls,
            rankings=[await _ranking(db, each, places, 10 if call else 1) for each, places in ranked],
            judges=excerpts.judge_profiles([place for _, place in placed], questions),
            splits=[await _split(db, *pair) for pair in widest if excerpts.disagreement(pair[1])],
            efforts=await _efforts(db, root),
            papers=await _papers(db, root),
        )
