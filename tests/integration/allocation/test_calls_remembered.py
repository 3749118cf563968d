"""What the store keeps of calls, and what the plugin makes of it."""

import pytest

from grantry.api.review import Judge, Rescore
from grantry.society.decisions import Rules
from grantry.society.rescoring import contenders, rescored
from grantry.store import calls, hindsight
from tests.support import city as the
from tests.support.hearings import hear, scoring, submission
from tests.support.library import NORMALIZED, Town
from tests.support.plugin import NAMESPACE


@pytest.fixture
async def town(pool):
    return await Town.found(pool, the.CITY, NAMESPACE)


async def test_a_proposal_costs_its_author_in_the_next_three_reviewed_calls_of_its_city(pool, town):
    async def owed(town, cost, *answers):
        call_id = await town.call()
        async with pool.acquire() as db:
            await calls.charge_applications(db, town.id, call_id, cost)
        for each in answers:
            await calls.save_answer(pool, call_id, each, published=True)
        await calls.stop_taking_answers(pool, call_id, [])
        return {str(who): points for who, points in (await calls.load(pool, call_id)).handicaps.items()}

    assert await owed(town, 2, submission("a"), submission("b", decision="Decline")) == {}
    assert await owed(await Town.found(pool, "elsewhere"), 9, submission("a")) == {}
    await calls.stop_taking_answers(pool, await town.call(), [])  # a baseline
    assert await owed(town, 0.5, submission("a")) == {"lab-a/a": 2}
    assert [await owed(town, 0) for _ in range(4)] == [{"lab-a/a": 2.5}] * 2 + [{"lab-a/a": 0.5}, {}]


async def test_a_planners_round_is_saved_once(pool, town):
    call_id = await town.call()
    for number, names in ((0, "ba"), (0, "c"), (1, "")):
        await calls.save_plan(pool, call_id, number, list(map(submission, names)))
    record = await calls.load(pool, call_id)
    assert (record.plan, set(record.submissions)) == ([["lab-b/b", "lab-a/a"], []], {"a", "b"})


async def test_measures_follow_the_library_and_show_what_is_undefined(pool, town, plugin):
    plugin.given(the.city())
    assert "No call" in await plugin("measures")
    call_id = await town.call()
    for name, cleared in (("a", True), ("b", False)):
        await town.paper(name, "home", call=call_id, cleared=cleared)
    await town.paper("c", "home", call=call_id, paper=False, improved=False)
    async with pool.acquire() as db:
        roles = {submission("a", lab="home").applicant: "Skeptic"}
        await calls.save_rules(db, call_id, Rules(form="Swarm", budget=1, seed=""), {}, roles)
    for reviewer, score in (("", 10), ("another", 70)):
        await hindsight.save_paper_review(pool, town.runs["a"], reviewer, score, "NUL\0")
    assert list((await hindsight.reviewers(pool, call_id)).values()) == ["another", None]
    assert (await hindsight.paper(pool, town.runs["b"]))[1].title == "b"

    (found,) = (await plugin.json("measures"))["calls"]
    expected = {"form": "Swarm", "funded": 3, "papers": 2, "reviewed": 1, "meanReview": 70, "results": 1}
    assert expected.items() <= found.items() and found["byRole"] == {"Skeptic": 1}
    assert found["meanResult"] == pytest.approx(2 * NORMALIZED / 3)
    assert found["scoreAndResult"] == {"pairs": 0, "rho": None}
    name, text = found["name"], await plugin("measures")
    assert "(running)" in text and "- (0)" in text and "A dash is undefined" in text
    assert "NUL" in await plugin("measures", "--call", name) and "NUL" not in text
    assert (await plugin.ask(f"/cities/{the.CITY}/measures", namespace="team-b")).status == 404


async def test_the_last_rescoring_is_shown_and_saved_without_editing_anything(pool, town, plugin, tmp_path):
    call_id = await town.call()
    name = await pool.fetchval("select name from accounts where id = $1", call_id)
    plugin.given(the.call("early"), the.call(name) | {"status": {"awardedAt": "2030-01-01T00:00:00Z"}})
    assert "no award yet" in (await plugin.attempt("rescore", "early")).stderr
    assert "has not been rescored" in (await plugin.attempt("rescore", name, "--last")).stderr

    offered, asked = (
        [submission("a"), submission("b")],
        Rescore(judges=[Judge(name="kind", question="\x1b[2J?")]),
    )
    heard = hear(offered, {"a": 90, "b": 60}, 1)
    outcome = rescored(contenders(offered, heard.decisions), heard.rules, asked, scoring({"a": 55, "b": 65}))
    await hindsight.save_rescoring(pool, call_id, outcome)
    assert await hindsight.last_asked(pool, call_id) == asked
    text = await plugin("rescore", name, "--last", "--save", tmp_path / "panel.yaml")
    assert "2 of 2 would have gained or lost a grant" in text and "\x1b" not in text
    assert ["rescore", "kind", "2", "60.0", "7.1", "-"] in [line.split() for line in text.splitlines()]
    assert "name: kind" in (tmp_path / "panel.yaml").read_text()
    assert "rescore" not in plugin.find("calls", name)["spec"]
