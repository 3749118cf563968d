"""Reading the library. Whatever a lab is told goes through the SQL function `visible`."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from grantry.api.proposal import Answer
from grantry.protocol.library import (
    MAX_QUERY_CHARACTERS,
    MAX_RESULTS,
    Article,
    KeptFiles,
    Listing,
    PapersQuery,
    Shelf,
)
from grantry.society.reputation import Finding
from grantry.store.database import Queryable, storable

_QUERY_TERMS = 64
_PAPERS_A_TERM = 200
_COMMAND_SHOWN = 2000

# In every query, $1 to $3 are a Viewer.
_SEEN = "p.city_id = $1 and (visible(p, $1, $2) or $3)"
_LISTING = """p.listing || jsonb_build_object(
    'name', p.name, 'lab', p.lab, 'cleared', p.cleared, 'standing', p.standing, 'filedAt', p.filed_at,
    'publishedAt', p.published_at, 'verifies', (select name from papers where run_id = p.verifies))"""


@dataclass(frozen=True)
class Viewer:
    """Sees what is published, and its lab's cleared papers. The mayor sees every project."""

    city_id: int
    lab: str | None = None
    mayor: bool = False


async def _fetch(db: Queryable, viewer: Viewer, query: str, *arguments: Any) -> list[Any]:
    """The first column of each row."""
    rows = await db.fetch(query, viewer.city_id, viewer.lab, viewer.mayor, *storable(list(arguments)))
    return [row[0] for row in rows]


async def _listings(db: Queryable, viewer: Viewer, rest: str, *arguments: Any) -> list[Listing]:
    found = await _fetch(db, viewer, f"select {_LISTING} from papers p where {_SEEN} {rest}", *arguments)
    return [Listing.model_validate(each) for each in found]


async def viewer_of(db: Queryable, run_id: int) -> Viewer | None:
    """None for a benchmark's run, which reads nothing."""
    row = await db.fetchrow(
        """select path[1], lab, lab is null and snapshot ? 'task'
           from runs r join accounts on id = r.account_id join grants g on g.account_id = r.grant_id
                left join proposals using (grant_id) where id = $1""",
        run_id,
    )
    return Viewer(row[0], row[1]) if row and not row[2] else None


async def newest(
    db: Queryable, viewer: Viewer, limit: int, *, before: str | None = None, **fields: str
) -> list[Listing]:
    """`before` names the last paper of the page before; `fields` are values that a Listing must have."""
    rest = f"""and run_id < coalesce((select run_id from papers p where {_SEEN} and name = $5), 1e18::bigint)
               and {_LISTING} @> $6 order by run_id desc limit $4"""
    return await _listings(db, viewer, rest, limit, before, fields)


async def shelf(db: Queryable, viewer: Viewer, asked: PapersQuery) -> Shelf:
    if asked.q.strip():
        return Shelf(papers=await search(db, viewer, asked.q, asked.limit))
    return Shelf(papers=await newest(db, viewer, **asked.model_dump(exclude={"q"}, exclude_none=True)))


async def named(db: Queryable, viewer: Viewer, names: Collection[str]) -> list[Listing]:
    return await _listings(db, viewer, "and name = any($4) order by run_id desc", list(names))


async def unpublished(db: Queryable, city_id: int, limit: int) -> list[Listing]:
    """What the next conference is to present, oldest first."""
    waiting = "and cleared and has_paper and published_at is null and not benchmark order by run_id limit $4"
    return await _listings(db, Viewer(city_id, mayor=True), waiting, limit)


async def search(db: Queryable, viewer: Viewer, query: str, limit: int = 10) -> list[Listing]:
    """The best matches for any of the words, where a rare word counts for more than a common one.

    Each word puts forward its heaviest papers, and the best of those are then scored on all the words.
    Rarity too is counted among the papers that the viewer sees, so that the order tells of no others.
    """
    found = await _fetch(
        db,
        viewer,
        f"""with terms as (
                select word collate "C" from phrases($4) order by place, word limit {_QUERY_TERMS}
            ), entries as (
                select * from terms t, lateral (
                    select run_id, weight from paper_words w
                    where w.city_id = $1 and w.word = t.word
                          and (select {_SEEN} from papers p where p.run_id = w.run_id)
                    order by weight desc, run_id desc limit {_PAPERS_A_TERM}
                ) heaviest
            ), rarities as (
                select word, ln(1 + max(count(*)) over () / count(*)::real) as rarity
                from entries group by word
            ), candidates as (
                select run_id from entries join rarities using (word)
                group by run_id order by sum(weight * rarity) desc, run_id desc limit {MAX_RESULTS}
            ), best as (
                select run_id, sum(rarity * (
                    select weight from paper_words w where w.run_id = c.run_id and w.word = r.word)) as score
                from candidates c, rarities r group by run_id order by score desc, run_id desc limit $5
            )
            select (select {_LISTING} from papers p where p.run_id = best.run_id)
            from best order by score desc, run_id desc""",
        *(query[:MAX_QUERY_CHARACTERS], limit),
    )
    return [Listing.model_validate(each) for each in found]


async def read(db: Queryable, viewer: Viewer, name: str) -> Article | None:
    """None alike for a paper that does not exist and one that the viewer may not see."""
    found = await _fetch(
        db,
        viewer,
        f"""select {_LISTING} || article || jsonb_build_object(
                'id', run_id, 'code', (select inventory from kept_files k where k.run_id = p.run_id),
                'settlingCalls', array(
                    select a.name from settling_calls s join accounts a on a.id = s.call_id
                    where s.paper = p.run_id order by a.id),
                'evidence', array(
                    select claim || jsonb_build_object('printedBy', (
                        select left(event->>'command', {_COMMAND_SHOWN}) from records r
                        where r.run_id = p.run_id  -- as a bigint, the number is found in the index
                              and number = least(greatest((claim->'command')::numeric, 0), 1e18)::bigint))
                    from jsonb_array_elements(article->'evidence') claim))
            from papers p where {_SEEN} and name = $4""",
        name,
    )
    if not found:
        return None
    article, run_id = Article.model_validate(found[0]), found[0]["id"]
    latest = f"order by run_id desc limit {MAX_RESULTS}"
    linked = f"select name from citations join papers p on run_id = {{}} where {_SEEN} and {{}} = $4 {latest}"
    article.cites = await _fetch(db, viewer, linked.format("cited", "citing"), run_id)
    article.cited_by = await _fetch(db, viewer, linked.format("citing", "cited"), run_id)
    article.verifications = await _listings(db, viewer, f"and verifies = $4 {latest}", run_id)
    return article


async def code(db: Queryable, viewer: Viewer, name: str) -> bytes | None:
    """A paper's kept files, as .tar.gz."""
    query = f"select archive from papers p join kept_files using (run_id) where {_SEEN} and name = $4"
    return next(iter(await _fetch(db, viewer, query, name)), None)


async def keep_files(db: Queryable, run_id: int, kept: KeptFiles) -> None:
    """The first that are posted stand."""
    await db.execute(
        "insert into kept_files (run_id, inventory, archive) values ($1, $2, $3) on conflict do nothing",
        *(run_id, kept.inventory.to_json(), kept.archive),
    )


async def invented_citations(db: Queryable, run_id: int, names: Collection[str]) -> list[str]:
    """Those of a paper's citations that its run could not have read. One withdrawn since was no invention."""
    viewer = await viewer_of(db, run_id)
    query = """select name from papers p where city_id = $1 and name = any($4)
               and (visible(p, $1, $2) or $3 or published_at is not null)"""
    known = await _fetch(db, viewer, query, list(names)) if viewer else []
    return sorted(set(names) - set(known))


async def check_citations[Key](
    db: Queryable, city_id: int, answers: Mapping[Key, tuple[str, Answer]]
) -> dict[Key, str]:
    """For each lab's answer that cites or verifies what it may not, a sentence that says so."""

    def mentioned(answer: Answer) -> set[str]:
        return {*answer.cites, *filter(None, [answer.verifies])}

    asked = {(lab, name) for lab, answer in answers.values() for name in mentioned(answer)}
    if not asked:
        return {}
    rows = await db.fetch(
        """select reader, name, lab from unnest($2::text[], $3::text[]) asked(reader, name)
           join papers p using (name) where visible(p, $1, reader)""",
        *(city_id, *zip(*asked, strict=True)),
    )
    authors = {(row["reader"], row["name"]): row["lab"] for row in rows}
    faults = {}
    for key, (lab, answer) in answers.items():
        if unknown := sorted(name for name in mentioned(answer) if (lab, name) not in authors):
            faults[key] = f"The library has no paper {', '.join(unknown[:5])} that this lab can read."
        elif answer.verifies and authors[lab, answer.verifies] == lab:
            faults[key] = f"{answer.verifies} is this lab's own paper: only another lab can verify it."
    return faults


async def entry_of(db: Queryable, city_id: int, run_id: int) -> Listing | None:
    """None until the run has ended."""
    return next(iter(await _listings(db, Viewer(city_id, mayor=True), "and run_id = $4", run_id)), None)


async def lab_record(
    db: Queryable, namespace: str, city: str, lab: str, investigators: list[str]
) -> tuple[dict[str, int], dict[str, list[Finding]]]:
    """By investigator: the credit won, and the results of the runs that did not fail."""
    rows = await db.fetch(
        """select p.investigator, (decision->>'cost')::bigint as cost, (
                  select jsonb_agg(jsonb_build_array(
                      papers.cleared, listing->'improved', listing->'outcome', standing,
                      listing->'verification', listing->'prediction_held'))
                  from runs join papers on run_id = account_id
                  where grant_id = p.grant_id and decided_at is not null and ending->>'phase' = 'Completed'
              ) as findings
           from proposals p join accounts call on call.id = call_id
                join accounts city on city.id = call.parent_id
           where lab = $3 and investigator = any($4) and grant_id is not null
                 and city.namespace = $1 and city.name = $2""",
        namespace,
        city,
        lab,
        investigators,
    )
    won: dict[str, int] = defaultdict(int)
    findings: dict[str, list[Finding]] = defaultdict(list)
    for row in rows:
        won[row["investigator"]] += row["cost"]
        findings[row["investigator"]] += [Finding(*each) for each in row["findings"] or []]
    return won, findings
