"""What was learned about a call after its award: rescorings, reviews of its papers, and its results."""

from grantry.api.review import Rescore
from grantry.protocol.measures import CallOutcome
from grantry.protocol.outcomes import Paper
from grantry.protocol.rescoring import Rescoring
from grantry.society.awards import Applicant
from grantry.store.database import Queryable, storable


async def last_asked(db: Queryable, call_id: int) -> Rescore | None:
    asked = await db.fetchval("select outcome->'asked' from rescorings where call_id = $1", call_id)
    return Rescore.model_validate(asked) if asked else None


async def rescoring(db: Queryable, call_id: int) -> Rescoring | None:
    outcome = await db.fetchval("select outcome from rescorings where call_id = $1", call_id)
    return Rescoring.model_validate(outcome) if outcome else None


async def save_rescoring(db: Queryable, call_id: int, outcome: Rescoring) -> None:
    query = "insert into rescorings values ($1, $2) on conflict (call_id) do update set outcome = $2"
    await db.execute(query, call_id, outcome.to_json())


async def reviewers(db: Queryable, call_id: int) -> dict[int, str | None]:
    """For each of the call's runs that left a paper, cleared or not: who reviewed it, if anyone has."""
    rows = await db.fetch(
        """select run_id, reviewer from papers left join paper_reviews using (run_id)
           where call_id = $1 and has_paper order by run_id""",
        call_id,
    )
    return {row["run_id"]: row["reviewer"] for row in rows}


async def paper(db: Queryable, run_id: int) -> tuple[str, Paper, Applicant]:
    """One that a call funded: its name, its text and its author."""
    query = """select name, conclusion->'paper', lab, investigator
               from papers join runs on account_id = run_id where run_id = $1"""
    (row,) = await db.fetch(query, run_id)
    return row[0], Paper.model_validate(row[1]), Applicant(row[2], row[3])


async def save_paper_review(db: Queryable, run_id: int, reviewer: str, score: float, rationale: str) -> None:
    await db.execute(
        """insert into paper_reviews values ($1, $2, $3, $4)
           on conflict (run_id) do update set reviewer = $2, score = $3, rationale = excluded.rationale""",
        *(run_id, reviewer, score, storable(rationale)),
    )


async def outcomes(db: Queryable, city_id: int, call_id: int | None = None) -> list[CallOutcome]:
    """The city's awarded calls, oldest first, but for those that were deleted; or one of them."""
    rows = await db.fetch(
        """select a.name, rules->>'form' as form, a.state = 'Closed' as completed,
                  (select sum(spent)::bigint from accounts where under(path, a.path)) as spent,
                  (select count(*) from proposals where call_id = a.id and answer->>'decision' = 'Propose')
                      as proposed,
                  array(select jsonb_build_object(
                      'name', p.name, 'role', role, 'proposal', answer, 'score', decision->'score',
                      'runs', array(
                          select jsonb_build_object(
                              'name', papers.name, 'cleared', papers.cleared, 'standing', standing,
                              'outcome', listing->'outcome', 'improved', listing->'improved',
                              'verification', listing->'verification', 'review', paper_reviews.score,
                              'normalized', ending#>'{result,normalized}', 'rationale', left(rationale, 2000))
                          from runs join papers on run_id = account_id left join paper_reviews using (run_id)
                          where runs.grant_id = p.grant_id order by run_id))
                      from proposals p where call_id = a.id and grant_id is not null order by p.name
                  ) as projects
           from accounts a join calls on account_id = a.id
           where a.parent_id = $1 and a.id = coalesce($2, a.id) and not a.retired and rules is not null
           order by a.id""",
        *(city_id, call_id),
    )
    return [CallOutcome.model_validate(dict(row)) for row in rows]
