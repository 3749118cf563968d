"""What a city has learned, and what each investigator has done."""

from collections import defaultdict

from grantry.society.awards import Applicant
from grantry.society.library import ANSWERS_SHOWN, Finding, PastAnswer, Publication
from grantry.store.ledger import Reader

_ABSTRACT_SHOWN = 1500


async def publications(db: Reader, city_id: int) -> list[Publication]:
    rows = await db.fetch(
        """select a.name, lab, paper->>'title', left(paper->>'abstract', $2), paper->>'outcome', decided_at
           from runs r join accounts a on a.id = r.account_id left join proposals using (grant_id),
                jsonb_extract_path(r.conclusion, 'paper') paper
           where under(a.path, array[$1::bigint]) and r.cleared and jsonb_typeof(paper) = 'object'""",
        city_id,
        _ABSTRACT_SHOWN,
    )
    return [Publication(*row) for row in rows]


async def past_answers(db: Reader, city_id: int, applicant: Applicant) -> list[PastAnswer]:
    rows = await db.fetch(
        """select a.name, answer->>'title', concat_ws(': ', decision->>'phase', decision->>'message')
           from proposals join accounts a on a.id = call_id
           where a.parent_id = $1 and lab = $2 and investigator = $3 and decision is not null
           order by a.id desc limit $4""",
        city_id,
        applicant.lab,
        applicant.investigator,
        ANSWERS_SHOWN,
    )
    return [PastAnswer(*row) for row in rows]


async def lab_of(db: Reader, grant_id: int) -> str | None:
    lab: str | None = await db.fetchval("select lab from proposals where grant_id = $1", grant_id)
    return lab


async def lab_record(
    db: Reader, namespace: str, city: str, lab: str
) -> tuple[dict[str, int], dict[str, list[Finding]]]:
    """By investigator: the credit won, and the results that were decided on."""
    rows = await db.fetch(
        """select investigator, (decision->>'cost')::bigint as cost, (
                  select jsonb_agg(jsonb_build_array(
                      cleared, ending#>'{result,improved}', conclusion#>'{paper,outcome}'))
                  from runs where grant_id = p.grant_id and cleared is not null) as findings
           from proposals p join accounts call on call.id = call_id
                join accounts city on city.id = call.parent_id
           where lab = $3 and grant_id is not null and city.namespace = $1 and city.name = $2""",
        namespace,
        city,
        lab,
    )
    won: dict[str, int] = defaultdict(int)
    findings: dict[str, list[Finding]] = defaultdict(list)
    for row in rows:
        won[row["investigator"]] += row["cost"]
        findings[row["investigator"]] += [Finding(*each) for each in row["findings"] or []]
    return won, findings
