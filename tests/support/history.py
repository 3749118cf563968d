"""A city's past for the report: awarded calls with charges and papers, made without a controller."""

import random
from datetime import UTC, datetime, timedelta

from grantry.api.proposal import Answer, JudgeReview
from grantry.api.review import Judge, Review
from grantry.api.work import Limits
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision, Rules, Submission, decide, panel_score
from grantry.store import calls, ledger, runs
from tests.support import launches

COST = 20_000_000
START = datetime(2024, 1, 1, tzinfo=UTC)


async def spend(db, account_id, purse, amount, at):
    """As `ledger.charge`, at a time of the test's choosing."""
    await db.execute(
        """with purse as (
               update accounts set spent = spent + $3 where (parent_id, name) = ($1, $2) returning id)
           insert into journal (account_id, kind, amount, at) select id, 'model', $3, $4 from purse""",
        *(account_id, purse, amount, at),
    )


async def hold(town, name, proposed, funded, *, declined=1, day=0, text="Some words.", hint=False):
    """A call that funds its best proposals, and whose runs have begun. Gives their names, best first.

    `text` stands wherever a person or a model writes.
    """
    chance, at = random.Random(name), START + timedelta(days=day)
    judges = [Judge(name=each, question=text) for each in ("method", "value", "boldness")]
    rules = Rules(budget=funded * COST, review=Review(judges=judges, minimum_score=10), seed="seed")
    submissions, standing = [], {}
    for number in range(proposed + declined):
        kind = "Propose" if number < proposed else "Decline"
        title = f"{text} {name} {number}"
        answer = Answer(decision=kind, title=title, method=chance.randbytes(40).hex(" ", 3), argument=text)
        author = Applicant(f"lab-{number % 11}", f"wren-{number}")
        submissions.append(Submission(f"{name}-{number}", author, answer))
        merit = chance.triangular(25, 85)
        reviews = [
            JudgeReview(judge=each.name, score=round(merit + chance.uniform(-14, 14)), rationale=text)
            for each in judges
        ]
        scored = {"cost": COST, "reviews": reviews, "score": panel_score(reviews, judges)}
        phase, fields = ("Scored", scored) if kind == "Propose" else ("Declined", {})
        standing[f"{name}-{number}"] = Decision(phase=phase, reason=phase, message="", **fields)
    decisions = decide(submissions, standing, rules, lambda _: COST)
    winners = sorted(
        (each for each in decisions if decisions[each].phase == "Funded"),
        key=lambda each: decisions[each].rank,
    )
    snapshot = launches.snapshot(proposal=Answer(title=text, prediction=text, limits=Limits()))
    async with ledger.locked(town.pool, town.id) as db:
        call_id = await calls.open_call(db, town.id, name, "uid", (funded + 1) * COST, COST)
        await db.execute("update accounts set opened_at = $2 where id = $1", call_id, at)
        for each in submissions:
            await calls.save_answer(db, call_id, each, published=True)
        await calls.save_rules(db, call_id, rules, {"brief": text}, {})
        await calls.award(db, call_id, "team-a", decisions, dict.fromkeys(winners, snapshot), set())
        await spend(db, call_id, "deliberation", 1001 * proposed, at)
        for winner in winners:
            grant = await ledger.find(db, "team-a", "grant", winner)
            plan = launches.plan(show_hint=hint, model_budget=COST // 2)
            town.runs[winner] = run_id = await runs.open_run(db, grant.id, winner, plan)
            await spend(db, run_id, "model", chance.randrange(COST // 2), at + timedelta(hours=1))
            await spend(db, run_id, "compute", 101, at + timedelta(hours=2))
    return winners
