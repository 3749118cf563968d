"""Records and knowledge bases, and the errand that pays for them."""

import asyncio

import pytest

from grantry.api.proposal import Answer, JudgeReview
from grantry.money.amounts import micros
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision, Submission
from grantry.store import calls, ledger
from tests.support import city as the

RICH = 10**6
LABS = the.lab(), the.lab("doubters", [{"name": "rook", "role": "Skeptic"}]), the.visitors()


async def test_each_outcome_is_recorded_and_learned_once_at_the_citys_expense(society):
    await society.paper("wide", "training/swift", title="Widen\0 it", outcome="Negative")
    await society.paper("guest", "visitors/wren")
    society.apply(the.city(RICH), *LABS)
    status = await society.shows("memory", "UpToDate")

    swift = await society.recall("training/swift")
    assert [(each.kind, each.outcome, each.learned) for each in swift.record] == [
        ("Result", "Cleared", True),
        ("Proposal", "Funded", True),
    ]
    assert "Negative" in swift.record[0].detail and "Plan for wide" in swift.knowledge
    wren = await society.recall("visitors/wren")  # external, so no model speaks for it
    assert len(wren.record) == 2 and not wren.knowledge and len(society.requests) == 1
    (errand,) = await society.errands()
    assert (errand.name, errand.state) == ("harbour/memory", "Closed")
    assert 0 < errand.spent == micros(status.spent) == micros(society.city.status.credit.spent)

    writes = society.writes
    society.start()
    await society.shows("memory", "UpToDate")
    assert (society.writes, len(society.requests)) == (writes, 1)

    await society.town.decide("wide", False)
    await society.shows("memory", "UpToDate")
    assert "Rejected" in (await society.recall("training/swift")).knowledge.splitlines()[0]
    news = society.prompts("KnowledgeBase")[1].partition("New in your record")[2]
    assert "Rejected" in news and "Funded" not in news


async def test_the_record_keeps_declines_and_reviews(society, plugin):
    call = await society.town.call()
    review = JudgeReview(judge="value", score=12, rationale="Too dear.\x1b[2J")
    answers = {
        "swift": (Answer(title="Grow", method="Widen."), "Rejected", [review]),
        "rook": (Answer(decision="Decline", title="No", argument="Badly posed."), "Declined", []),
    }
    async with ledger.locked(society.pool, society.town.id) as db:
        for (name, (answer, phase, reviews)), lab in zip(
            answers.items(), ("training", "doubters"), strict=True
        ):
            await calls.save_answer(db, call, Submission(name, Applicant(lab, name), answer), published=True)
            decision = Decision(phase=phase, reason=phase, message="Scored 12.", reviews=reviews)
            await db.execute("update proposals set decision = $2 where name = $1", name, decision.to_json())
    society.apply(the.city(RICH), *LABS)
    await society.shows("memory", "UpToDate")
    assert any("Too dear." in each for each in society.prompts("KnowledgeBase"))

    standing = {"investigators": [{"name": "swift", "reputation": 0.25, "creditWon": 1.5}]}
    plugin.given(LABS[0] | {"status": standing}, *LABS[1:])
    shown = await plugin("investigator", "training/swift")
    for words in (
        "Reputation 0.25",
        "$1.50",
        "Knowledge base, revised",
        ": Rejected",
        "value 12: Too dear.\\x1b",
    ):
        assert words in shown
    (entry,) = (await plugin.json("investigator", "doubters/rook"))["record"]
    assert (entry["kind"], entry["text"]) == ("Decline", "Badly posed.")
    assert "keeps its own" in await plugin("investigator", "visitors/wren")
    for who, advice in (
        ("swift", "LAB/NAME"),
        ("training/swit", "nearest: swift"),
        ("trainin/x", "training?"),
    ):
        assert advice in (await plugin.attempt("investigator", who)).stderr
    path = "/cities/harbour/labs/training/investigators/swift"
    assert (await plugin.ask(path, namespace="team-b")).status == 404


@pytest.mark.parametrize(
    ("obstacle", "reason"),
    [
        ({"pool": 0}, "InsufficientCredit"),
        ({"pool": 0.2}, "InsufficientCredit"),
        ({"suspend": True}, "Suspended"),
        ({"models": {"investigator": "missing"}}, "ModelNotFound"),
        ({"models": {"investigator": "rehearsal-down"}}, "ModelUnavailable"),
    ],
)
async def test_an_update_waits_with_a_reason_and_holds_no_credit(society, obstacle, reason):
    await society.paper("wide", "training/swift")
    society.apply(the.city(**{"pool": 1} | obstacle), *LABS)
    await society.shows("memory", reason)
    assert society.city.status.credit.model_dump(include={"reserved", "spent"}) == {"reserved": 0, "spent": 0}

    society.apply(the.city(0.25))
    await society.shows("memory", "UpToDate")
    assert (await society.recall("training/swift")).knowledge


async def test_an_errand_leaves_the_credit_to_a_call_that_waits(society):
    await society.paper("wide", "training/swift")
    society.world.requests[society.town.id] = {("calls", "team-a", "next"): (None, micros(0.9))}
    society.apply(the.city(1), *LABS)
    assert "short by $0.15" in (await society.shows("memory", "InsufficientCredit")).message


@pytest.mark.parametrize(
    ("spec", "reason", "requests"),
    [
        ({"memory": {"budget": 0}}, "Off", 0),
        ({"memory": {"budget": 0.000001}}, "UpdatesFailed", 0),
        ({"models": {"investigator": "rehearsal-malformed"}}, "UpdatesFailed", 3),
    ],
)
async def test_an_outcome_that_is_not_learned_goes_into_the_next_update(society, spec, reason, requests):
    await society.paper("wide", "training/swift")
    society.apply(the.city(RICH, **spec), *LABS)
    await society.shows("memory", reason)
    society.start()
    await society.shows("memory", reason)
    assert len(society.requests) == requests and not (await society.recall("training/swift")).knowledge

    society.apply(the.city(RICH))
    await society.paper("deep", "training/swift")
    await society.shows("memory", "UpToDate")
    knowledge = (await society.recall("training/swift")).knowledge
    assert "Result, wide" in knowledge and "Result, deep" in knowledge


@pytest.mark.parametrize("mishap", ["crash", "deletion", "suspension"])
async def test_a_round_that_is_cut_off_returns_its_credit(society, mishap):
    await society.paper("wide", "training/swift")
    society.answering.clear()
    society.apply(the.city(1), *LABS)
    await society.until(lambda: society.requests)
    assert [each.reserved for each in await society.errands()] == [micros(0.25)]

    if mishap == "crash":
        society.start()
    elif mishap == "deletion":
        society.delete_city()
    else:
        society.apply(the.city(1, suspend=True))
    await asyncio.sleep(0.2)
    society.answering.set()
    await society.until(society.errands_at_rest)

    society.apply(the.city(1))
    status = await society.shows("memory", "UpToDate")
    assert 0 < status.spent <= 0.25 and (await society.recall("training/swift")).knowledge


async def test_a_small_pool_pays_for_many_updates_a_few_at_a_time(society):
    people = [{"name": f"p{number}", "role": "Follower"} for number in range(7)]
    for each in people:
        await society.paper(each["name"], f"training/{each['name']}")
    society.apply(the.city(0.6), the.lab(investigators=people))
    await society.shows("memory", "UpToDate")
    assert len(society.requests) == 7
    limits = await society.pool.fetch("select amount from journal where kind = 'limit' and amount < 1e6")
    assert max(row[0] for row in limits) == micros(0.5)
