"""Investigators' records and knowledge bases. Triggers write the records: see 007_memory.sql."""

from grantry.protocol.memory import Memory, Page
from grantry.protocol.search import Hits
from grantry.society.awards import Applicant
from grantry.store.database import Queryable, storable

_WHOSE = "city_id = $1 and lab = $2 and investigator = $3"

_ENTRIES = f"""
select jsonb_strip_nulls(jsonb_build_object(
    'id', e.id, 'at', e.at, 'kind', e.kind, 'outcome', e.outcome, 'learned', e.state = 'Learned',
    'subject', coalesce(call.name, p.name, 'conference ' || c.number),
    'title', coalesce(answer->>'title', listing->>'title'),
    'detail', case when e.kind = 'Proposal' then decision->>'message' when e.kind = 'Result' then concat_ws(
        ' ', coalesce('Outcome: ' || (listing->>'outcome') || '.', 'No paper was written.'),
        'Beat the baseline: ' || (listing->>'improved') || '.',
        'Prediction held: ' || (listing->>'prediction_held') || '.',
        'Verification: ' || (listing->>'verification') || '.') end,
    'text', coalesce(e.notes, answer->>'argument', answer->>'method',
                     case when e.kind = 'Result' then listing->>'abstract' end),
    'reviews', jsonb_path_query_array(decision, '$.triage') || (decision->'reviews'),
    'papers', case when p.has_paper then array[p.name] else e.papers_read end))
from (select * from record_entries where {_WHOSE} and id < $4 order by id desc limit $5) e
     left join proposals using (call_id, lab, investigator) left join accounts call on call.id = e.call_id
     left join papers p on p.run_id = e.paper left join conferences c on c.id = e.conference_id
order by e.id desc
"""


async def recall(db: Queryable, city_id: int, who: Applicant, page: Page) -> Memory:
    (row,) = await db.fetch(
        f"""select coalesce(knowledge, '') as knowledge, revised_at, problem, array({_ENTRIES}) as record
            from (select) anyone left join knowledge_bases on {_WHOSE}""",
        *(city_id, who.lab, who.investigator, page.before, page.limit),
    )
    return Memory.model_validate(dict(row))


async def due(db: Queryable, city_id: int, limit: int) -> dict[Applicant, list[int]]:
    """Those who have had outcomes since their last update, and the entries of those outcomes."""
    rows = await db.fetch(
        """select lab, investigator, array_agg(id) from record_entries where city_id = $1 and state = 'Due'
           group by lab, investigator order by lab, investigator limit $2""",
        *(city_id, limit),
    )
    return {Applicant(lab, investigator): ids for lab, investigator, ids in rows}


async def updates_called_for(db: Queryable, city_id: int) -> int:
    """All that the city has made and has yet to make; or 0, if it has none to make."""
    count: int = await db.fetchval(
        """select case when count(*) = 0 then 0 else count(*) + (
                      select coalesce(sum(updates), 0) from knowledge_bases where city_id = $1) end
           from (select distinct lab, investigator from record_entries
                 where city_id = $1 and state = 'Due') due""",
        city_id,
    )
    return count


async def pass_over(db: Queryable, entries: list[int]) -> None:
    await db.execute("update record_entries set state = 'Kept' where id = any($1) and state = 'Due'", entries)


async def revise(
    db: Queryable, city_id: int, who: Applicant, outcomes: list[int], shown: list[int], knowledge: str
) -> None:
    """Of a long backlog of outcomes, only the newest are shown and learned."""
    await db.execute(
        """with learned as (
               update record_entries set state = case when id = any($4) then 'Learned' else 'Kept' end
               where id = any($4) or id = any($6)
           )
           insert into knowledge_bases as k (city_id, lab, investigator, knowledge, revised_at)
           values ($1, $2, $3, $5, now()) on conflict (city_id, lab, investigator)
           do update set knowledge = $5, revised_at = now(), problem = null, updates = k.updates + 1""",
        *(city_id, who.lab, who.investigator, shown, storable(knowledge), outcomes),
    )


async def give_up(db: Queryable, city_id: int, who: Applicant, entries: list[int], problem: str) -> None:
    """The knowledge base stays as it was, and the entries go into its next update."""
    await db.execute(
        """with kept as (update record_entries set state = 'Kept' where id = any($4))
           insert into knowledge_bases as k (city_id, lab, investigator, problem)
           values ($1, $2, $3, $5) on conflict (city_id, lab, investigator)
           do update set problem = $5, updates = k.updates + 1""",
        *(city_id, who.lab, who.investigator, entries, storable(problem)),
    )


async def failures(db: Queryable, city_id: int) -> tuple[int, str] | None:
    """How many investigators' last update failed, and one of them with the reason."""
    row = await db.fetchrow(
        """select count(*) over (), format('%s/%s: %s', lab, investigator, problem) from knowledge_bases
           where city_id = $1 and problem is not null order by lab, investigator limit 1""",
        city_id,
    )
    return (row[0], row[1]) if row else None


async def literature(db: Queryable, call_id: int, lab: str) -> Hits | None:
    found = await db.fetchval("select hits from literature where call_id = $1 and lab = $2", call_id, lab)
    return Hits.model_validate(found) if found else None


async def keep_literature(db: Queryable, call_id: int, lab: str, hits: Hits) -> None:
    query = "insert into literature (call_id, lab, hits) values ($1, $2, $3) on conflict do nothing"
    await db.execute(query, call_id, lab, hits.to_json())
