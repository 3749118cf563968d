"""Conferences: their agenda, talks, proceedings and notes."""

from datetime import datetime

from grantry.money.amounts import MICRO
from grantry.protocol.memory import CONFERENCE_ERRAND, Conference, Page, Presentation, Proceedings
from grantry.society.awards import Applicant
from grantry.store import library, publishing
from grantry.store.database import Pool, Queryable, storable
from grantry.store.library import Viewer

_OFFERED = 500  # of a conference's newest papers, those that readers choose from


async def listed(db: Queryable, city_id: int, page: Page) -> list[Conference]:
    rows = await db.fetch(
        f"""select c.*, (select count(*) from talks where conference_id = c.id) as papers, coalesce((
                select purse.spent::float / {MICRO} from accounts city
                join accounts e on e.namespace = city.namespace and e.kind = 'errand' and not e.retired
                                   and e.name = city.name || '/{CONFERENCE_ERRAND}' || number
                join accounts purse on purse.parent_id = e.id where city.id = city_id), 0) as spent
            from conferences c where city_id = $1 and number < $2::bigint order by number desc limit $3""",
        *(city_id, page.before, page.limit),
    )
    return [Conference.model_validate(dict(row)) for row in rows]


async def latest(db: Queryable, city_id: int) -> Conference | None:
    return next(iter(await listed(db, city_id, Page(limit=1))), None)


async def last_request(db: Queryable, city_id: int) -> str | None:
    query = "select request from conference_requests where city_id = $1"
    request: str | None = await db.fetchval(query, city_id)
    return request


async def agenda(db: Queryable, city_id: int) -> tuple[int, datetime] | None:
    """How many cleared papers no conference has taken up, and since when."""
    query = "select count(*), min(cleared_at) from talks where city_id = $1 and conference_id is null"
    (row,) = await db.fetch(query, city_id)
    return (row[0], row[1]) if row[0] else None


async def convene(db: Queryable, city_id: int, request: str | None) -> None:
    """Takes up every paper that waits. With none, there is no conference, and a request is met even so."""
    await db.execute(
        """with met as (
               insert into conference_requests select $1, $2::text where $2 is not null
               on conflict (city_id) do update set request = $2
           ), conference as (
               insert into conferences (city_id, number, requested)
               select $1, (select coalesce(max(number), 0) + 1 from conferences where city_id = $1),
                      $2 is not null
               where exists (select from talks where city_id = $1 and conference_id is null) returning id
           )
           update talks set conference_id = conference.id from conference
           where city_id = $1 and conference_id is null""",
        *(city_id, storable(request)),
    )


async def unheard(db: Queryable, conference_id: int) -> dict[str, Applicant]:
    """The papers that have an author and no talk yet."""
    rows = await db.fetch(
        """select name, lab, investigator from talks join papers on run_id = paper
           where conference_id = $1 and talk is null and cleared and investigator is not null
           order by paper""",
        conference_id,
    )
    return {name: Applicant(lab, investigator) for name, lab, investigator in rows}


async def save_talk(db: Queryable, city_id: int, paper: str, talk: str) -> None:
    await db.execute(
        "update talks set talk = $3 from papers p where run_id = paper and p.city_id = $1 and name = $2",
        *(city_id, paper, storable(talk)),
    )


async def publish(pool: Pool, city_id: int, conference_id: int, problems: list[str]) -> None:
    """The papers and their talks open to every lab at one moment."""
    async with pool.acquire() as db, db.transaction():
        query = "select name from talks join papers on run_id = paper where conference_id = $1"
        await publishing.publish(db, city_id, [row[0] for row in await db.fetch(query, conference_id)])
        # One that was withdrawn meanwhile goes to a later conference, if it is cleared again.
        await db.execute(
            """delete from talks using papers
               where run_id = paper and conference_id = $1 and cleared is not true""",
            conference_id,
        )
        query = "update conferences set published_at = now(), problems = $2 where id = $1"
        await db.execute(query, conference_id, problems)


async def _presentations(
    db: Queryable, viewer: Viewer, rows: list[tuple[int, str, str | None]]
) -> list[Presentation]:
    papers = {paper.name: paper for paper in await library.named(db, viewer, [name for _, name, _ in rows])}
    return [
        Presentation(id=number, paper=papers[name], talk=talk)
        for number, name, talk in rows
        if name in papers
    ]


async def nearest(db: Queryable, city_id: int, lab: str, mandate: str, limit: int = _OFFERED) -> list[int]:
    """Other labs' papers in the latest proceedings, those that share most with the mandate first."""
    rows = await db.fetch(
        f"""with offered as (
                select paper from talks join papers p on run_id = paper
                where visible(p, $1, null) and lab is distinct from $2 and conference_id = (
                    select id from conferences where city_id = $1 and published_at is not null
                    order by number desc limit 1)
                order by paper desc limit {_OFFERED}
            )
            select paper from offered order by (
                select sum(weight) from paper_words
                where run_id = paper and word = any(array(select word from stems($3) order by place limit 32))
            ) desc nulls last, paper desc limit $4""",
        *(city_id, lab, storable(mandate), limit),
    )
    return [row[0] for row in rows]


async def presented(db: Queryable, city_id: int, papers: list[int]) -> list[Presentation]:
    """As every lab may see them, in the order given."""
    if not papers:
        return []
    rows = await db.fetch(
        """select paper, name, talk from unnest($1::bigint[]) with ordinality asked(paper, place)
           join talks using (paper) join papers on run_id = paper order by place""",
        papers,
    )
    return await _presentations(db, Viewer(city_id), [tuple(row) for row in rows])


async def presenting_labs(db: Queryable, conference_id: int) -> list[str | None]:
    query = (
        "select distinct lab from talks join papers on run_id = paper where conference_id = $1 and cleared"
    )
    return [row[0] for row in await db.fetch(query, conference_id)]


async def readers(db: Queryable, conference_id: int) -> set[Applicant]:
    """Those who have taken their notes."""
    query = "select lab, investigator from record_entries where conference_id = $1"
    return {Applicant(*row) for row in await db.fetch(query, conference_id)}


async def save_notes(
    db: Queryable, conference_id: int, who: Applicant, papers: list[str], notes: str
) -> None:
    await db.execute(
        """insert into record_entries
               (city_id, lab, investigator, kind, conference_id, papers_read, notes, state)
           select city_id, $2, $3, 'Notes', id, $4, $5, 'Kept' from conferences where id = $1
           on conflict do nothing""",
        *(conference_id, who.lab, who.investigator, papers, storable(notes)),
    )


async def end(db: Queryable, conference_id: int, problems: list[str]) -> None:
    query = "update conferences set ended_at = now(), problems = problems || $2 where id = $1"
    await db.execute(query, conference_id, problems)


async def proceedings(db: Queryable, city_id: int, number: int, page: Page) -> Proceedings | None:
    """As the mayor sees them: before they are published too, and with papers withdrawn since."""
    found = await listed(db, city_id, Page(before=number + 1, limit=1))
    if not found or (conference := found[0]).number != number:
        return None
    rows = await db.fetch(
        """select paper, name, talk from talks join papers on run_id = paper
           where conference_id = $1 and paper < $2 order by paper desc limit $3""",
        *(conference.id, page.before, page.limit),
    )
    return Proceedings(
        conference=conference,
        readers=await db.fetchval(
            "select count(*) from record_entries where conference_id = $1", conference.id
        ),
        presentations=await _presentations(db, Viewer(city_id, mayor=True), [tuple(row) for row in rows]),
    )
