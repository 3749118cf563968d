"""Enters a run that has ended in the library, and in its search index."""

from grantry.lifecycle.runs import Finish
from grantry.protocol.library import ABSTRACT_LISTED, is_benchmark
from grantry.protocol.outcomes import Conclusion, Paper
from grantry.protocol.plans import Snapshot
from grantry.store.database import Connection, Queryable


async def index(db: Queryable, run_ids: list[int]) -> None:
    """A word counts most in the title, and less in a long body. Repeating it brings its weight towards 1.

    The body is measured in bytes: its characters would be counted anew for each word.
    """
    await db.execute(
        """insert into paper_words (run_id, city_id, word, weight)
           select run_id, city_id, word, count / (count + 3) from papers, lateral (
               select word, sum(count)::real as count from (
                   select word, 8 * times as count from phrases(listing->>'title')
                   union all select word, 2 * times from stems(article->>'abstract')
                   union all select word, times / (0.5 + octet_length(body) / 8000.0::real)
                   from concat_ws(' ', article->>'method', article->>'body') body, stems(body)
               ) parts group by word
           ) words where run_id = any($1)""",
        run_ids,
    )


def _texts(
    snapshot: Snapshot, ending: Finish, paper: Paper | None, *, checks: bool
) -> tuple[dict[str, object], dict[str, object]]:
    proposal, result = snapshot.proposal, ending.result
    listing: dict[str, object] = {
        "title": proposal.title if proposal else "No paper",
        "improved": result and result.improved,
    }
    article: dict[str, object] = {
        "method": proposal and proposal.method,
        "prediction": proposal and proposal.prediction,
        "metrics": result.to_json()["metrics"] if result else [],
    }
    if paper:
        listing |= paper.model_dump(include={"title", "outcome", "prediction_held"})
        listing |= {"abstract": paper.abstract[:ABSTRACT_LISTED]}
        article |= paper.model_dump(include={"abstract", "body", "evidence"})
    if checks:
        listing["verification"] = (paper and paper.verification) or "Inconclusive"
    return listing, article


async def file(db: Connection, run_id: int) -> None:
    """Keeps a run that has ended. Its name, once given, never means another paper."""
    run = await db.fetchrow(
        """select a.path[1] as city_id, a.namespace, a.name, lab, investigator, call_id, call.name as call,
                  snapshot, conclusion, ending
           from runs r join accounts a on a.id = r.account_id join grants g on g.account_id = r.grant_id
                left join proposals p using (grant_id) left join accounts call on call.id = call_id
           where a.id = $1 and not exists (select from papers where run_id = $1)""",
        run_id,
    )
    if not run:
        return
    snapshot = Snapshot.model_validate(run["snapshot"])
    paper = Conclusion.model_validate(run["conclusion"]).paper if run["conclusion"] else None
    subject = await db.fetchval(
        "select run_id from papers where city_id = $1 and name = $2 and lab is distinct from $3",
        *(run["city_id"], snapshot.proposal and snapshot.proposal.verifies, run["lab"]),
    )
    listing, article = _texts(snapshot, Finish.model_validate(run["ending"]), paper, checks=bool(subject))
    listing |= {"call": run["call"], "investigator": run["investigator"]}
    name, edition = run["name"], 1
    while not await db.fetchval(
        """insert into papers (run_id, city_id, namespace, name, lab, investigator, call_id, benchmark,
                               verifies, listing, article, has_paper)
           values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
           on conflict (namespace, name) do nothing returning true""",
        *(run_id, run["city_id"], run["namespace"], name, run["lab"], run["investigator"], run["call_id"]),
        *(is_benchmark(snapshot), subject, listing, article, paper is not None),
    ):
        edition += 1
        name = f"{run['name']}.{edition}"
    await index(db, [run_id])
    await db.execute(
        """insert into citations (citing, cited)
           select mine.run_id, p.run_id from papers mine join papers p using (city_id)
           where mine.run_id = $1 and not mine.benchmark and visible(p, mine.city_id, mine.lab)
                 and (p.name = any($2) or p.run_id = mine.verifies)""",
        run_id,
        paper.cites if paper else [],
    )
