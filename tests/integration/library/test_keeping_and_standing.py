import asyncio
import itertools
from types import SimpleNamespace

import pytest

from grantry.api.proposal import Answer
from grantry.api.run import ResearchRun, Result, Ruling, RunStatus
from grantry.controller.library import enter
from grantry.controller.world import Cache
from grantry.lifecycle.results import is_cleared
from grantry.lifecycle.runs import Finish
from grantry.protocol.memory import Page
from grantry.society.awards import Applicant
from grantry.society.reputation import reputation
from grantry.store import ledger, library, memory, publishing, runs
from tests.support import city as the
from tests.support.library import Town


def names(listings):
    return [each.name for each in listings]


async def test_every_project_is_kept_and_a_name_never_changes_its_meaning(town, pool):
    await town.paper("run", "north", title="First")
    await town.paper("silent", "north", paper=False, cleared=None)
    async with ledger.locked(pool, town.id) as db:
        await ledger.retire(db, town.runs["run"])
    await town.paper("run", "south", title="Second")

    kept = await library.newest(pool, town.mayor, 10)
    assert [(each.name, each.title) for each in kept] == [
        ("run.2", "Second"),
        ("silent", "Plan for silent"),
        ("run", "First"),
    ]
    assert names(await library.newest(pool, town.mayor, 1, before="run.2")) == ["silent"]
    assert names(await library.newest(pool, town.lab("north"), 10)) == ["run.2", "run"]


async def test_citations_run_both_ways_and_an_invented_one_is_caught(town, pool):
    await town.paper("base", "north")
    await town.paper("recalled", "north")
    run = await town.start("sequel", "south")
    await town.decide("recalled", False)
    await town.finish("sequel", cites=["base", "made-up", "base"])

    assert (await town.read("sequel", "west")).cites == ["base"]
    assert (await town.read("base", "west")).cited_by == ["sequel"]
    assert await library.invented_citations(pool, run, ["base", "made-up", "recalled"]) == ["made-up"]
    answers = {
        "sound": ("south", Answer(title="t", cites=["base", "sequel"], verifies="base")),
        "invented": ("south", Answer(title="t", cites=["base", "made-up"])),
        "withdrawn": ("south", Answer(title="t", verifies="recalled")),
        "incestuous": ("north", Answer(title="t", verifies="base")),
    }
    faults = await library.check_citations(pool, town.id, answers)
    assert faults.keys() == {"invented", "withdrawn", "incestuous"}
    assert "made-up" in faults["invented"] and "own paper" in faults["incestuous"]


async def test_verdicts_set_the_standing_and_a_call_that_cites_the_dispute_settles_it(town, pool):
    async def state():
        _, findings = await library.lab_record(pool, "team-a", "atlantis", "north", ["claim"])
        return (await town.read("claim")).standing, reputation(findings["claim"], reward_negative=True)

    await town.paper("claim", "north")
    await town.paper("friend", "north", verifies="claim", verification="Confirmed")
    await town.paper("unchecked", "south", verifies="claim", verification="Refuted", cleared=None)
    await town.paper("mute", "south", verifies="claim")
    assert await state() == ("Unverified", 0.667)

    await publishing.take_changes(pool)
    second = await town.call(cites=["claim"])
    await town.paper("yes", "south", call=second, verifies="claim", verification="Confirmed")
    assert await state() == ("Confirmed", 0.75)
    assert ("team-a", "claim", "north") in await publishing.take_changes(pool)
    assert await publishing.take_changes(pool) == []

    await town.paper("no", "west", verifies="claim", verification="Refuted")
    await town.paper("uncalled", "east", verifies="claim", verification="Refuted")
    assert await state() == ("Disputed", 0.5)

    await town.paper(
        "last", "east", call=await town.call(["claim"]), verifies="claim", verification="Refuted"
    )
    assert await state() == ("Refuted", 0.25)
    await town.decide("last", False)
    assert await state() == ("Disputed", 0.5)
    await town.decide("claim", False)
    assert (await state())[1] == 0.167


async def test_verdicts_that_arrive_together_both_count(town):
    await town.paper("claim", "north")
    for verdict in ("Confirmed", "Refuted"):
        await town.paper(verdict.lower(), verdict, verifies="claim", verification=verdict, cleared=None)
    await asyncio.gather(town.decide("confirmed", True), town.decide("refuted", True))
    assert (await town.read("claim")).standing == "Disputed"


async def test_a_negative_result_and_a_failed_prediction_are_contributions(town):
    await town.paper("dud", "north", improved=False, outcome="Negative", prediction_held=False)
    assert (await town.read("dud")).contributions == ["NegativeResult", "FailedPrediction"]
    await town.decide("dud", False)
    assert (await town.read("dud")).contributions == []


async def test_search_ranks_by_place_and_rarity(town, pool):
    await town.paper("body", "north", title="Schedules", body="We tried warming up the model.")
    await town.paper("title", "north", title="Warm up the model")
    await town.paper("abstract", "north", title="Rates", abstract="The model warms up.")
    await town.paper("rare", "north", title="Other", body="Muon \N{SNOWMAN}")
    await (await Town.found(pool, "lemuria")).paper("abroad", "north", title="Warm up")

    async def found(query, limit=10):
        return names(await library.search(pool, town.lab("south"), query, limit))

    assert await found("WARMED") == ["title", "abstract", "body"]
    assert await found("warm", 1) == ["title"]
    assert (await found("model muon")).index("rare") < (await found("model muon")).index("body")
    assert await found("the") == await found("'); drop table papers; -- \0 \ud800 & | ! :*") == []
    assert await found("muon " + "x" * 5000) == ["rare"]


async def test_no_paper_is_too_wordy_to_file(town):
    """A text search vector holds 1 MB. A run that could not be filed would never give its credit back."""
    letters = [chr(0x20000 + each) for each in range(200)]
    halves = map("".join, itertools.product(letters, repeat=2))
    body = " ".join(f"{half}-{half[::-1]}{letters[0]}" for half in halves)[:200_000]
    await town.paper("wordy", "north", body=body)
    assert [each.name for each in await library.search(town.pool, town.mayor, body[:6])] == ["wordy"]
    assert [each.name for each in await library.search(town.pool, town.mayor, "try")] == ["wordy"]


async def test_evidence_may_name_any_entry(town):
    numbers = [-(10**30), 0, 2**31, 10**30]
    await town.paper(
        "far", "north", evidence=[{"claim": "c", "value": 1, "command": each} for each in numbers]
    )
    assert [each.command for each in (await town.read("far")).evidence] == numbers


async def test_a_verification_counts_for_nothing_while_it_stands_refuted(town):
    async def standings():
        return [(await town.read(name)).standing for name in ("claim", "check")]

    await town.paper("claim", "north")
    await town.paper("check", "south", verifies="claim", verification="Refuted")
    await town.paper("recheck", "west", verifies="check", verification="Refuted")
    assert await standings() == ["Unverified", "Refuted"]
    await town.paper("third", "east", verifies="recheck", verification="Refuted")
    assert await standings() == ["Refuted", "Unverified"]
    await town.decide("third", False)
    assert await standings() == ["Unverified", "Refuted"]


async def test_a_lab_cannot_clear_its_paper_by_refuting_the_refutation(town):
    await town.paper("claim", "north")
    await town.paper("check", "south", verifies="claim", verification="Refuted")
    await town.paper("retort", "north", verifies="check", verification="Refuted")
    assert (await town.read("claim")).standing == "Refuted"


@pytest.mark.parametrize(("phase", "accepted"), [("Completed", 0.667), ("Failed", 0.5)])
async def test_a_result_that_is_not_cleared_is_recorded_once_and_no_success(town, phase, accepted):
    world = SimpleNamespace(db=town.pool, cache=Cache())
    run = ResearchRun.model_validate(the.resource("ResearchRun", "murky", {"grant": "murky"}))
    account = await ledger.get(town.pool, await town.start("murky", "north"))
    result = Result(normalized=1, completion=1, improved=True)
    finish = Finish(phase=phase, stop_reason="Finished", result=result, verdict="NEEDS_REVIEW")
    async with ledger.locked(town.pool, town.id) as db:
        await runs.finish(db, account.id, finish)

    async def reputation_after(ruling):
        await enter(world, run, account, is_cleared(finish, ruling), RunStatus())
        _, findings = await library.lab_record(town.pool, "team-a", "atlantis", "north", ["murky"])
        return reputation(findings["murky"], reward_negative=True)

    assert [await reputation_after(None) for _ in range(2)] == [0.5] * 2
    assert await publishing.take_changes(town.pool) == [("team-a", "murky", "north")]
    record = (await memory.recall(town.pool, town.id, Applicant("north", "murky"), Page())).record
    assert [each.outcome for each in record if each.kind == "Result"] == ["NotCleared"]
    assert await reputation_after(Ruling(decision="Accept", reason="Sound.")) == accepted
