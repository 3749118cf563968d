"""A call's answers, reviews and award."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from grantry.api.proposal import Answer, JudgeReview
from grantry.api.review import Judge
from grantry.manifests.names import NAME_LENGTH, hashed
from grantry.protocol.plans import Snapshot
from grantry.society.awards import CALLS_CHARGED, Applicant
from grantry.society.decisions import Decision, Rules, Submission
from grantry.store import grants, ledger
from grantry.store.database import Connection, Pool, Queryable, storable

DELIBERATION = "deliberation"  # the purse that pays for writing and reviewing
_RATIONALE_SHOWN = 4000


@dataclass(frozen=True)
class CallRecord:
    id: int
    uid: str
    seed: str
    invited: list[Applicant] | None  # set when the call stops taking answers
    handicaps: dict[Applicant, float]
    plan: list[list[str]]
    awarded_at: datetime | None
    rules: Rules | None  # set by the award, as is the announcement
    announcement: dict[str, Any]
    submissions: dict[str, Submission]
    unpublished: set[str]
    decisions: dict[str, Decision]
    reviews: dict[tuple[str, str], tuple[float, str]]  # by proposal and question
    bad_answers: dict[tuple[str, str], str]  # by question and stamp

    def review(self, proposal: str, judge: Judge, key: str) -> JudgeReview | None:
        if not (found := self.reviews.get((proposal, key))):
            return None
        return JudgeReview(judge=judge.name, score=found[0], rationale=found[1][:_RATIONALE_SHOWN])


class Deliberation(NamedTuple):
    call_id: int
    awarded: bool
    spent: int


async def open_call(db: Connection, city_id: int, name: str, uid: str, budget: int, deliberation: int) -> int:
    call_id = await ledger.open_account(db, city_id, "call", name, budget)
    await ledger.open_account(db, call_id, "purse", DELIBERATION, deliberation)
    query = "insert into calls (account_id, uid, seed) values ($1, $2, $3)"
    await db.execute(query, call_id, uid, secrets.token_hex(16))
    return call_id


async def charge_applications(db: Connection, city_id: int, call_id: int, cost: float) -> None:
    """For a reviewed call as it opens: what proposing to it will cost, and what is owed for earlier ones.

    A proposal that was withdrawn is still charged, or an author could look at its scores for nothing.
    """
    await db.execute(
        """with recent as (
               select account_id as call_id, application_cost from accounts join calls on account_id = id
               where parent_id = $1 and application_cost is not null and invited is not null
               order by id desc limit $4
           )
           update calls set application_cost = $3, handicaps = to_jsonb(array(
               select jsonb_build_array(lab, investigator, sum(recent.application_cost))
               from recent join proposals using (call_id)
               where recent.application_cost > 0 and answer->>'decision' = 'Propose'
               group by lab, investigator))
           where account_id = $2""",
        *(city_id, call_id, cost, CALLS_CHARGED),
    )


async def adopt(db: Queryable, call_id: int, uid: str) -> None:
    await db.execute("update calls set uid = $2 where account_id = $1", call_id, uid)


async def load(db: Queryable, call_id: int) -> CallRecord:
    (call,) = await db.fetch("select * from calls where account_id = $1", call_id)
    proposals = await db.fetch("select * from proposals where call_id = $1 order by name", call_id)
    reviews = await db.fetch("select * from reviews where call_id = $1", call_id)
    bad_answers = await db.fetch("select * from bad_answers where call_id = $1", call_id)
    return CallRecord(
        id=call_id,
        uid=call["uid"],
        seed=call["seed"],
        invited=None if call["invited"] is None else [Applicant(*each) for each in call["invited"]],
        handicaps={Applicant(lab, name): points for lab, name, points in call["handicaps"]},
        plan=call["plan"],
        awarded_at=call["awarded_at"],
        rules=Rules.model_validate(call["rules"]) if call["rules"] else None,
        announcement=call["announcement"] or {},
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


async def deliberation(db: Queryable, namespace: str, name: str) -> Deliberation | None:
    row = await db.fetchrow(
        """select a.id, awarded_at is not null, purse.spent from calls join accounts a on a.id = account_id
           join accounts purse on purse.parent_id = a.id and purse.kind = 'purse'
           where a.namespace = $1 and a.kind = 'call' and a.name = $2 and not a.retired""",
        *(namespace, name),
    )
    return Deliberation(*row) if row else None


async def name_and_award_time(db: Queryable, call_id: int) -> tuple[str, datetime]:
    query = "select name, awarded_at from calls join accounts on id = account_id where id = $1"
    (row,) = await db.fetch(query, call_id)
    return row["name"], row["awarded_at"]


async def save_answer(db: Queryable, call_id: int, submission: Submission, *, published: bool) -> None:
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


async def save_plan(pool: Pool, call_id: int, round_number: int, assigned: list[Submission]) -> None:
    """A planner's round, whole and once."""
    async with pool.acquire() as db, db.transaction():
        if await db.fetchval(
            """update calls set plan = plan || jsonb_build_array($3::jsonb)
               where account_id = $1 and jsonb_array_length(plan) = $2 and invited is null returning true""",
            *(call_id, round_number, [str(each.applicant) for each in assigned]),
        ):
            for submission in assigned:
                await save_answer(db, call_id, submission, published=False)


async def mark_published(db: Queryable, call_id: int, name: str) -> None:
    await db.execute("update proposals set published = true where call_id = $1 and name = $2", call_id, name)


async def stop_taking_answers(db: Queryable, call_id: int, invited: list[Applicant]) -> None:
    pairs = [[each.lab, each.investigator] for each in invited]
    await db.execute("update calls set invited = $2 where account_id = $1", call_id, pairs)


async def save_review(
    db: Queryable, call_id: int, proposal: str, question: str, score: float, rationale: str
) -> None:
    await db.execute(
        """insert into reviews (call_id, proposal, question, score, rationale)
           select call_id, name, $3, $4, $5 from proposals where call_id = $1 and name = $2
           on conflict do nothing""",
        call_id,
        proposal,
        question,
        score,
        storable(rationale),
    )


async def save_bad_answer(db: Queryable, call_id: int, question: str, stamp: str, problem: str) -> None:
    await db.execute(
        """insert into bad_answers (call_id, question, stamp, problem) values ($1, $2, $3, $4)
           on conflict (call_id, question) do update set stamp = $3, problem = excluded.problem""",
        call_id,
        question,
        stamp,
        storable(problem),
    )


async def save_rules(
    db: Connection, call_id: int, rules: Rules, announcement: dict[str, Any], roles: Mapping[Applicant, str]
) -> None:
    """With the award: what rescoring and measures need, whatever becomes of the city and its labs."""
    query = "update calls set rules = $2, announcement = $3 where account_id = $1 and awarded_at is null"
    await db.execute(query, call_id, rules.to_json(), announcement)
    await db.execute(
        "update proposals set role = $2::jsonb ->> (lab || '/' || investigator) where call_id = $1",
        *(call_id, {str(applicant): role for applicant, role in roles.items()}),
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
    # Once for them all: the check reads every grant of the call.
    if total := sum(each.cost or 0 for each in decisions.values() if each.phase == "Funded"):
        await ledger.make_room(db, call_id, total)
    rows = []
    for name, decision in decisions.items():
        grant_id = None
        if decision.phase == "Funded" and decision.cost is not None:
            clash = name in taken or await ledger.find(db, namespace, "grant", name)
            decision.grant = hashed(name, f"{call_id}/{name}", NAME_LENGTH) if clash else name
            grant_id = await grants.add_grant(
                db, call_id, decision.grant, decision.cost, snapshots[name], published=False
            )
        rows.append((call_id, name, decision.to_json(), grant_id))
    await db.executemany(
        "update proposals set decision = $3, grant_id = $4 where call_id = $1 and name = $2", rows
    )
