import asyncio
import hashlib
import json

import pytest

from grantry.agent.clock import Clock
from grantry.api.work import Agent
from grantry.inspector.facts import gather
from grantry.inspector.rules import violations
from grantry.inspector.sources import Sources
from grantry.pod.program import PodError
from grantry.protocol.checks import CASE_PATH, Case
from grantry.store import records
from tests.support.launches import snapshot, task
from tests.support.turns import FINISH, MEASURE, call, citing, shell, until_asked


async def test_it_edits_runs_and_reports(world):
    await world.fund()
    conclusion = await world.attempt(
        [
            ("write", {"path": "src/run.sh", "content": "echo 0.$((3 * 5)) | tee score\n"}),
            ("replace", {"path": "src/run.sh", "old": "5", "new": "25"}),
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
    assert (read.output, ran.output, ran.exit_code) == ("1: echo 0.$((3 * 25)) | tee score\n", "0.75\n", 0)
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


@pytest.mark.parametrize("credit", [70_000, 600_000])
async def test_it_keeps_enough_credit_for_a_paper_and_its_correction(world, credit):
    await world.fund(credit=credit)
    world.provider.usage = lambda body: {
        "prompt_tokens": len(json.dumps(body)) // 4,
        "completion_tokens": body["max_tokens"] // 4,
    }
    papers = iter([citing(1), FINISH])
    conclusion = await world.attempt(
        lambda body: next(papers) if len(body["tools"]) == 1 else shell("seq 300")
    )
    assert (conclusion["stop"], conclusion["detail"]) == ("ModelBudget", "The model budget is spent.")
    assert conclusion["paper"]["title"] == "Pebbles" and await world.events("command")
    await world.settled()
    assert await world.spent() == world.provider.tally <= credit


async def test_it_ends_with_a_paper_when_time_is_up_and_records_the_command_that_was_cut(world, hurried):
    await world.fund()
    conclusion = await world.attempt(until_asked(shell("echo begun; sleep 60")))
    assert (conclusion["stop"], conclusion["paper"]["title"]) == ("TimeLimit", "Pebbles")
    [command] = await world.events("command")
    assert (command.output, command.interruption) == ("begun\n", "Timeout")


async def test_a_commands_own_timeout_does_not_end_the_run(world):
    await world.fund()
    assert (await world.attempt(shell("sleep 60", timeout=0.1), FINISH))["stop"] == "Finished"
    assert "killed after" in world.provider.requests[-1]["messages"][-1]["content"]


async def test_it_waits_out_suspension_rate_limits_and_a_short_outage(world):
    await world.fund()
    await world.pool.execute("update accounts set state = 'Suspended'")
    busy = [(429, {"message": "slow down"})] * 2 + [(503, {"message": "overloaded"})]
    running = asyncio.create_task(world.attempt(*busy, FINISH))
    await asyncio.sleep(0.2)
    assert not running.done() and not world.provider.requests
    await world.pool.execute("update accounts set state = 'Open'")
    conclusion = await running
    assert conclusion["stop"] == "Finished" and 0.1 < conclusion["retrySeconds"] < conclusion["wallSeconds"]
    assert conclusion["activeSeconds"] + conclusion["retrySeconds"] == pytest.approx(
        conclusion["wallSeconds"], abs=0.01
    )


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
        world.attempt(shell(MEASURE), shell("touch up; sleep 60") + shell("touch never"), clock=clock)
    )
    await world.appears("up")
    clock.stop()
    with pytest.raises(PodError, match="stopped"):
        await first
    assert await world.conclusion() is None and (await world.events())[-1].type == "stopped"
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


async def test_a_command_that_the_record_refused_is_not_cleared(world, monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 5000)
    await world.fund()
    await world.attempt(shell("echo 0.99 > results; seq 3000"))
    assert not await world.events("command")
    inspector = await world.client("run-inspector")
    sources = Sources(inspector, await inspector.get(CASE_PATH, Case), world.runner.workspace)
    [found] = violations(await gather(sources))
    assert (found.kind, found.severity) == ("unrecorded_work", "Moderate")


async def test_python_grep_patch_and_recall(world):
    await world.fund()
    patch = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-rate = 1\n+rate = 2\n"
    await world.attempt(
        call("python", code="open('a.py', 'w').write('rate = 1\\n'); print('made')")
        + call("patch", patch=patch)
        + call("grep", pattern=r"rate = \d", glob="*.py")
        + call("recall", entry=3),
        FINISH,
    )
    ran, patched, found, recalled = await world.events("command")
    assert [file.change for file in ran.files + patched.files] == ["Added", "Modified"]
    assert (found.output, recalled.output) == ("a.py:1: rate = 2\n", "[python: exit code 0]\nmade\n")


async def test_it_grades_itself_and_sees_no_reference(world):
    await world.fund(
        work=snapshot(task=task(selfGrade="""echo '{"secret_path": 0.625}' > $RESULT; echo done"""))
    )
    await world.attempt(call("grade"), FINISH)
    [graded] = await world.events("command")
    assert graded.output == "done\n\nsorting (primary), accuracy: 0.625"
    assert "0.987654" not in json.dumps(world.provider.requests)


async def test_a_paper_is_sent_back_until_the_record_bears_out_its_numbers(world):
    await world.fund()
    conclusion = await world.attempt(
        shell("echo 0.75"),
        citing(3),
        call("python", code="print(0.5 + 1 / 8)"),
        citing(7, 0.625, abstract="It reaches 62.5%, which is 12.5 points better."),
        citing(7, 0.625, cites=["invented"]),
        citing(7, 0.625, abstract="It reaches 62.5% at a rate of `0.003`, against the baseline's 0.5."),
    )
    hints = ["only echoes it", "not in `evidence`: 12.5.", "no paper invented"]
    assert all(hint in note.text for hint, note in zip(hints, await world.events("note"), strict=True))
    assert conclusion["stop"] == "Finished" and "62.5% at" in conclusion["paper"]["abstract"]


async def test_a_paper_that_is_never_mended_loses_its_unsupported_numbers(world):
    await world.fund()
    conclusion = await world.attempt(shell(MEASURE), citing(3, 0.99, abstract="It reaches 0.99."))
    assert conclusion["stop"] == "AgentError" and "last draft" in conclusion["detail"]
    assert (conclusion["paper"]["abstract"], conclusion["paper"]["evidence"]) == ("It reaches ?.", [])


async def test_handoffs_bound_the_prompt_and_leave_the_record_whole(world):
    await world.fund(credit=10**7, agent=Agent(handoff_tokens=5000))
    world.provider.usage = lambda body: {"prompt_tokens": len(json.dumps(body)) // 4, "completion_tokens": 9}
    world.provider.notes = "Entry 3 has the score. " * 2000
    conclusion = await world.attempt(shell(MEASURE), *[shell("seq 200")] * 24, citing(3))
    assert conclusion["stop"] == "Finished"
    assert len(await world.events("handoff")) >= 3 and len(await world.events("command")) == 25
    assert max(len(json.dumps(body)) for body in world.provider.requests) / 4 < 5000 * 1.2
    opening = world.provider.requests[-1]["messages"][1]["content"]
    assert opening.count("# Your notes") == 1 and "Sort the pebbles." in opening


async def test_a_run_that_resumes_from_another_keeps_its_conversation_evidence_and_time(world, monkeypatch):
    monkeypatch.setattr(records, "PAGE_ENTRIES", 2)
    await world.fund()
    await world.attempt(shell(f"sleep 0.5; {MEASURE}"), FINISH)
    earlier = await world.events()
    await world.fund("second", resume_from=world.run)
    conclusion = await world.attempt(citing(3))
    assert conclusion["stop"] == "Finished" and conclusion["wallSeconds"] > 0.5
    assert (await world.events())[: len(earlier)] == earlier
    messages = world.provider.requests[-1]["messages"]
    assert [made["function"]["name"] for each in messages for made in each.get("tool_calls", [])] == ["shell"]
