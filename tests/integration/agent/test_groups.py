import asyncio
import json
import re

import pytest

from grantry.agent.clock import Clock
from grantry.api.work import Agent
from grantry.pod.program import PodError
from tests.support.turns import FINISH, MEASURE, call, citing, last_words, shell, until_asked

WAIT = call("wait", all=True)


def delegate(*names, instructions="Measure."):
    return call(
        "delegate",
        assignments=[
            {"member": name, "stage": "experiments", "instructions": instructions} for name in names
        ],
    )


def one_command(command):
    """A member that runs it until it succeeds, and reports the result's first line."""

    def step(body):
        done = re.match(r"Entry \d+: exit code 0", last_words(body))
        return call("finish", report=done[0]) if done else shell(command)

    return step


def cite_a_report(body):
    return citing(int(re.search(r'"Entry (\d+)', last_words(body))[1]))


async def test_members_work_apart_and_the_lead_cites_their_commands(world):
    await world.fund(agent=Agent(group_size=2))
    # Neither command ends unless both are running.
    meet = "touch $$.here; until [ $(ls *.here | wc -l) = 2 ]; do sleep 0.02; done"
    world.provider.members = one_command(f"{meet}; {MEASURE}")
    first = delegate("ada", instructions="Secret of ada.") + delegate("bo") + delegate("cy") + delegate("bo")
    assert (await world.attempt(first + WAIT, cite_a_report))["stop"] == "Finished"
    assert sorted(each.member for each in await world.events("command") if each.tool == "shell") == [
        "ada",
        "bo",
    ]
    assert ["2 members" in each.text for each in await world.events("note")] == [True, False]
    of_bo = [json.dumps(body) for body in world.provider.requests if "You are bo" in str(body)]
    assert len(of_bo) == 2 and not any("Secret" in body or "delegate" in body for body in of_bo)


async def test_a_group_of_100_stays_inside_its_budget_and_leaves_the_lead_its_paper(world):
    credit = 1_500_000  # the worst cases of 100 calls come to 18 million
    await world.fund(credit=credit, agent=Agent(group_size=100))
    world.provider.pause, world.provider.members = 0.01, call("recall", entry=103)
    world.provider.usage = lambda body: {"prompt_tokens": 2000, "completion_tokens": 700}
    names = [f"member-{index}" for index in range(100)]
    conclusion = await world.attempt(delegate(*names), WAIT, FINISH, clock=Clock(120))
    assert conclusion["stop"] == "Finished" and conclusion["paper"]
    assert {turn.member for turn in await world.events("turn")} == {None, *names}
    reports = await world.events("reported")
    assert len(reports) == 100 and all("kept for the lead" in each.text for each in reports)
    await world.settled()
    assert credit / 2 < await world.spent() == world.provider.tally <= credit
    assert world.provider.most_at_once > 1


async def test_members_go_on_in_the_next_pod(world):
    await world.fund(agent=Agent(group_size=1))
    world.provider.members = one_command(f"[ -e up ] || {{ touch up; sleep 60; }}; {MEASURE}")
    clock = Clock(30)
    first = asyncio.create_task(world.attempt(delegate("ada"), WAIT, clock=clock))
    await world.appears("up")
    clock.stop()
    with pytest.raises(PodError, match="stopped"):
        await first
    assert not await world.events("reported")
    assert (await world.attempt(WAIT, cite_a_report))["stop"] == "Finished"
    assert len(await world.events("assigned")) == len(await world.events("reported")) == 1


async def test_a_dismissed_member_loses_its_jobs_and_may_be_asked_again(world):
    await world.fund(agent=Agent(group_size=1))
    busy = call("start_job", command="touch up; sleep 60") + WAIT
    world.provider.members = lambda body: call("finish", report="Done.") if "Again" in str(body) else busy
    ready, dismiss = shell("until [ -e up ]; do sleep 0.02; done"), call("dismiss", member="ada")
    await world.attempt(
        delegate("ada") + ready, FINISH, dismiss, delegate("ada", instructions="Again.") + WAIT, FINISH
    )
    assert "ada" in (await world.events("note"))[0].text
    assert [each.text for each in await world.events("reported")] == ["It was dismissed.", "Done."]
    assert [each.interruption for each in await world.events("command") if each.tool == "job"] == [
        "Cancelled"
    ]


async def test_the_end_of_time_stops_members_and_not_the_paper(world, hurried):
    await world.fund(agent=Agent(group_size=3))
    world.provider.members = shell("sleep 60")
    conclusion = await world.attempt(delegate("ada", "bo", "cy"), until_asked(WAIT))
    assert conclusion["stop"] == "TimeLimit" and conclusion["paper"]
    assert [each.text for each in await world.events("reported")] == ["Its time was up."] * 3


async def test_a_number_that_a_member_made_up_is_no_evidence(world):
    await world.fund(agent=Agent(group_size=1))
    world.provider.members = call("finish", report="It reaches 0.75.")
    await world.attempt(delegate("ada") + WAIT, call("recall", entry=6), citing(9), citing(6), FINISH)
    assert "0.75" in (await world.events("command"))[-1].output and len(await world.events("note")) == 2


async def test_a_provider_that_fails_a_member_fails_the_pod(world):
    await world.fund(agent=Agent(group_size=1))
    world.provider.members = (404, {"message": "no such model"})
    with pytest.raises(PodError, match="no such model"):
        await world.attempt(delegate("ada"), WAIT)
