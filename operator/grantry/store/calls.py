"""A call's answers, reviews and award."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from grantry.api.proposal import Answer
from grantry.manifests.names import NAME_LENGTH, hashed
from grantry.protocol.plans import Snapshot
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision, Submission
from grantry.store import grants, ledger
from grantry.store.database import Connection
from grantry.store.ledger import Reader

DELIBERATION = "deliberation"  # the purse that pays for writing and reviewing


@dataclass(frozen=True)
class CallRecord:
    uid: str
    seed: str
    invited: list[Applicant] | None  # set when the call stops taking answers
    awarded_at: datetime | None
    submissions: dict[str, Submission]
    unpublished: set[str]
    decisions: dict[str, Decision]
    reviews: dict[tuple[str, str], tuple[float, str]]  # by proposal and question
    bad_answers: dict[tuple[str, str], str]  # by question and stamp


async def open_call(db: Connection, city_id: int, name: str, uid: str, budget: int, deliberation: int) -> int:
    call_id = await ledger.open_account(db, city_id, "call", name, budget)
    await ledger.open_account(db, call_id, "purse", DELIBERATION, deliberation)
    query = "insert into calls (account_id, uid, seed) values ($1, $2, $3)"
    await db.execute(query, call_id, uid, secrets.token_hex(16))
    return call_id


async def adopt(db: Reader, call_id: int, uid: str) -> None:
    await db.execute("update calls set uid = $2 where account_id = $1", call_id, uid)


async def load(db: Reader, call_id: int) -> CallRecord:
    (call,) = await db.fetch("select * from calls where account_id = $1", call_id)
    proposals = await db.fetch("select * from proposals where call_id = $1 order by name", call_id)
    reviews = await db.fetch("select * from reviews where call_id = $1", call_id)
    bad_answers = await db.fetch("select * from bad_answers where call_id = $1", call_id)
    return CallRecord(
        uid=call["uid"],
        seed=call["seed"],
        invited=None if call["invited"] is None else [Applicant(*each) for each in call["invited"]],
        awarded_at=call["awarded_at"],
        submissions={
            row["name"]: Submission(
                row["name"], Applicant(row["lab"], row["investigator"]), Answer.model_validate(row["answer"])
            )
            for row in proposals
        },
        unpublished={row["name"] for row in proposals if not row["published"]},
        decisions={
            row["name"]: Decision.model_validate(row["decision"]) for row in proposals if row["decision"]
        },
        reviews={(row["proposal"], row["question"]): (row["score"], row["rationale"]) for row in reviews},
        bad_answers={(row["question"], row["stamp"]): row["problem"] for row in bad_answers},
    )


async def name_and_award_time(db: Reader, call_id: int) -> tuple[str, datetime]:
    query = "select name, awarded_at from calls join accounts on id = account_id where id = $1"
    (row,) = await db.fetch(query, call_id)
    return row["name"], row["awarded_at"]


async def save_answer(db: Reader, call_id: int, submission: Submission, *, published: bool) -> None:
    """Replaces the author's earlier answer, if any. One that comes after the award is dropped."""
    await db.execute(
        """insert into proposals (call_id, name, lab, investigator, answer, published)
           select account_id, $2, $3, $4, $5, $6 from calls
           where account_id = $1 and awarded_at is null for share
           on conflict (call_id, lab, investigator) do update set name = $2, answer = $5, published = $6""",
        call_id,
        submission.name,
        submission.applicant.lab,
        submission.applicant.investigator,
        submission.answer.to_json(),
        published,
    )


async def mark_published(db: Reader, call_id: int, name: str) -> None:
    await db.execute("update proposals set published = true where call_id = $1 and name = $2", call_id, name)


async def stop_taking_answers(db: Reader, call_id: int, invited: list[Applicant]) -> None:
    pairs = [[each.lab, each.investigator] for each in invited]
    await db.execute("update calls set invited = $2 where account_id = $1", call_id, pairs)


async def save_review(
    db: Reader, call_id: int, proposal: str, question: str, score: float, rationale: str
) -> None:
    await db.execute(
        """insert into reviews (call_id, proposal, question, score, rationale)
           select call_id, name, $3, $4, $5::jsonb #>> '{}' from proposals where call_id = $1 and name = $2
           on conflict do nothing""",
        call_id,
        proposal,
        question,
        score,
        rationale,
    )


async def save_bad_answer(db: Reader, call_id: int, question: str, stamp: str, problem: str) -> None:
    await db.execute(
        """insert into bad_answers (call_id, question, stamp, problem) values ($1, $2, $3, $4::jsonb #>> '{}')
           on conflict (call_id, question) do update set stamp = $3, problem = excluded.problem""",
        call_id,
        question,
        stamp,
        problem,
    )


async def award(
    db: Connection,
    call_id: int,
    namespace: str,
    decisions: dict[str, Decision],
    snapshots: dict[str, Snapshot],
    taken: set[str],
) -> None:
    """Opens a grant for each funded proposal: under the proposal's name, unless another grant has it."""
    first = "update calls set awarded_at = now() where account_id = $1 and awarded_at is null returning true"
    if not await db.fetchval(first, call_id):
        return
    rows = []
    for name, decision in decisions.items():
        grant_id = None
        if decision.phase == "Funded" and decision.cost is not None:
            clash = name in taken or await ledger.find(db, namespace, "grant", name)
            decision.grant = hashed(name, f"{call_id}/{name}", NAME_LENGTH) if clash else name
            grant_id = await grants.open_grant(
                db, call_id, decision.grant, decision.cost, snapshots[name], published=False
            )
        rows.append((call_id, name, decision.to_json(), grant_id))
    await db.executemany(
        "update proposals set decision = $3, grant_id = $4 where call_id = $1 and name = $2", rows
    )
