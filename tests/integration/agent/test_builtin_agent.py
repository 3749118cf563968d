import asyncio
import hashlib

import pytest

from grantry.agent.clock import Clock
from grantry.pod.program import PodError
from grantry.store import records

PAPER = {"title": "Pebbles", "abstract": "They sort.", "outcome": "Positive"}
FINISH = [("finish", PAPER)]


def shell(command, **more):
    return [("shell", {"command": command, **more})]


def citing(entry):
    return [("finish", PAPER | {"evidence": [{"claim": "score", "value": 0.75, "command": entry}]})]


async def test_it_edits_runs_and_reports(world):
    await world.fund()
    conclusion = await world.attempt(
        [
            ("write", {"path": "src/run.sh", "content": "echo 0.25 | tee score\n"}),
            ("replace", {"path": "src/run.sh", "old": "0.25", "new": "0.75"}),
            ("read", {"path": "src/run.sh"}),
        ],
        shell("sh src/run.sh"),
        citing(7),
    )
    assert conclusion["stop"] == "Finished" and conclusion["paper"]["evidence"][0]["command"] == 7
    written, replaced, read, ran = await world.events("command")
    assert [(file.path, file.change) for file in written.files + replaced.files + read.files] == [
        ("src/run.sh", "Added"),
        ("src/run.sh", "Modified"),
    ]
    assert (read.output, ran.output, ran.exit_code) == ("1: echo 0.75 | tee score\n", "0.75\n", 0)
    assert ran.files[0].sha256 == hashlib.sha256(b"0.75\n").hexdigest()
    messages = world.provider.requests[-1]["messages"]
    assert "Sort the pebbles." in messages[1]["content"] and messages[-1]["content"].startswith("Entry 7:")
    assert "$0.996 for model calls" in messages[-1]["content"]


async def test_bad_calls_are_explained_and_the_run_goes_on(world):
    await world.fund()
    bad = [
        ("shell", '{"command": "ls'),
        ("dance!", {}),
        ("read", {"path": 3}),
        ("shell", '{"command": "\\ud800"}'),
    ]
    conclusion = await world.attempt(bad, citing(2), "Let me think.", [("read", {"path": "absent"})], FINISH)
    assert conclusion["stop"] == "Finished"
    hints = ["Invalid JSON", "no such tool", "path:", "Invalid JSON", "entry 2", "called no tool"]
    assert all(hint in note.text for hint, note in zip(hints, await world.events("note"), strict=True))
    assert "No such file" in (await world.events("command"))[0].output


@pytest.mark.parametrize("step", ["Just words.", [("shell", "{")]])
async def test_a_model_that_never_acts_is_stopped(world, step):
    await world.fund()
    assert (await world.attempt(step))["stop"] == "AgentError"
    assert len(world.provider.requests) == 5


async def test_it_stops_when_the_budget_is_spent(world):
    await world.fund(credit=20_000)
    assert (await world.attempt(shell("true")))["stop"] == "ModelBudget"
    assert 0 < await world.pool.fetchval("select spent from accounts where id = $1", world.purse) <= 20_000


async def test_it_concludes_when_its_time_is_up_and_records_the_command_that_was_cut(world):
    await world.fund()
    assert (await world.attempt(shell("echo begun; sleep 60"), clock=Clock(3)))["stop"] == "TimeLimit"
    [command] = await world.events("command")
    assert (command.output, command.interruption) == ("begun\n", "Timeout")


async def test_a_commands_own_timeout_does_not_end_the_run(world):
    await world.fund()
    assert (await world.attempt(shell("sleep 60", timeout=0.1), FINISH))["stop"] == "Finished"
    assert "killed after" in world.provider.requests[-1]["messages"][-1]["content"]


async def test_it_waits_out_suspension_rate_limits_and_a_short_outage(world):
    await world.fund()
    await world.pool.execute("update accounts set state = 'Suspended'")
    busy = [(429, {"message": "slow down"})] * 3 + [(503, {"message": "overloaded"})]
    running = asyncio.create_task(world.attempt(*busy, FINISH))
    await asyncio.sleep(0.3)
    assert not running.done() and not world.provider.requests
    await world.pool.execute("update accounts set state = 'Open'")
    assert (await running)["stop"] == "Finished"


@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (500, {"message": "on fire"}, "on fire"),
        (401, {"message": "bad key"}, "baseUrl, key and account"),
        (404, {"message": "no such model"}, "no such model"),
        (429, {"message": "top up", "code": "insufficient_quota"}, "top up"),
    ],
)
async def test_a_broken_provider_is_not_the_agents_error(world, status, error, cause):
    await world.fund()
    with pytest.raises(PodError, match=cause):
        await world.attempt((status, error), clock=Clock(8))
    assert await world.conclusion() is None


async def test_a_context_that_the_provider_finds_too_long_is_shortened(world):
    await world.fund()
    too_long = (400, {"message": "Over the maximum context length", "code": "context_length_exceeded"})
    assert (await world.attempt(*[shell("seq 300")] * 4, too_long, FINISH))["stop"] == "Finished"
    refused, accepted = (request["messages"] for request in world.provider.requests[-2:])
    assert 2 < len(accepted) < len(refused)


async def test_a_stopped_pod_posts_no_conclusion_and_the_next_one_resumes(world):
    await world.fund()
    clock = Clock(30)
    first = asyncio.create_task(
        world.attempt(shell("echo 0.75"), shell("touch up; sleep 60") + shell("touch never"), clock=clock)
    )
    await world.appears("up")
    clock.stop()
    with pytest.raises(PodError, match="stopped"):
        await first
    assert await world.conclusion() is None
    (world.runner.workspace / "between").touch()

    assert (await world.attempt(citing(3)))["stop"] == "Finished"
    messages = world.provider.requests[-1]["messages"]
    assert [len(message["tool_calls"]) for message in messages if message["role"] == "assistant"] == [1, 1]
    assert [command.interruption for command in await world.events("command")] == [None, "PodStopped"]
    assert [file.path for file in (await world.events("started"))[1].files] == ["between"]
    assert not (world.runner.workspace / "never").exists()


async def test_a_full_record_ends_the_run(world, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 5000)
    await world.fund()
    conclusion = await world.attempt(shell("seq 300"))
    assert conclusion["stop"] == "AgentError" and "at most 5,000 bytes" in conclusion["detail"]
