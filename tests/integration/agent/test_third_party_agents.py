import asyncio
import sys

import pytest

from grantry.agent.clock import Clock
from grantry.api.work import Agent
from grantry.pod.program import TaskFaultError
from grantry.protocol.record import MAX_OUTPUT_BYTES

SPEND = """
import openai
messages = [{"role": "user", "content": "Hi " * 500}]
while True:
    openai.OpenAI().chat.completions.create(model="default", messages=messages)
"""


def command(script):
    return Agent(type="Command", command=["sh", "-c", script])


async def test_a_command_is_recorded_with_its_files_and_both_ends_of_its_output(world):
    await world.fund(agent=command("grep -c pebbles ../task.md; seq 200000; echo done > result"))
    assert (await world.attempt())["stop"] == "Finished"
    assert [event.type for event in await world.events()] == ["started", "command", "stopped"]
    [ran] = await world.events("command")
    assert ran.output.startswith("1\n1\n2\n") and ran.output.endswith("\n200000\n")
    assert len(ran.output) < MAX_OUTPUT_BYTES + 100 and [file.path for file in ran.files] == ["result"]


async def test_a_failure_is_the_agents_and_its_text_cannot_steer_a_terminal(world, capsys):
    await world.fund(agent=command(r"printf 'bad \033[2J\000\377 luck'; exit 3"))
    conclusion = await world.attempt()
    assert conclusion["stop"] == "AgentError" and "exited with 3" in conclusion["detail"]
    for text in (conclusion["detail"], capsys.readouterr().out):
        assert "luck" in text and "\033" not in text


async def test_a_command_spends_the_runs_budget_and_no_more(world):
    await world.fund(credit=5000, agent=Agent(type="Command", command=[sys.executable, "-c", SPEND]))
    assert "the budget is spent" in (await world.attempt("Hello."))["detail"]
    assert 0 < await world.pool.fetchval("select spent from accounts where id = $1", world.purse) <= 5000


async def test_a_command_is_cut_at_the_time_limit(world):
    await world.fund(agent=command("sleep 60"))
    assert (await world.attempt(clock=Clock(1)))["stop"] == "TimeLimit"


async def test_a_command_is_started_again_after_the_sandbox_restarts(world):
    await world.fund(agent=command("[ -e up ] || { touch up; sleep 2; }"))
    running = asyncio.create_task(world.attempt())
    await world.appears("up")
    world.runner.server.kill()
    world.runner.server.wait()
    world.runner.start()
    assert (await running)["stop"] == "Finished"
    assert [each.interruption for each in await world.events("command")] == ["SandboxRestart", None]


@pytest.mark.parametrize(("kind", "program"), [("ClaudeCode", "claude"), ("Codex", "codex")])
async def test_a_coding_agent_needs_its_program_and_is_given_the_brief(world, kind, program):
    folder = world.runner.home / ".local/bin"
    world.runner.env["GRANTRY_SET_PATH"] = str(folder)
    world.runner.stop()
    world.runner.start()
    await world.fund(agent=Agent(type=kind))
    with pytest.raises(TaskFaultError, match=f"needs `{program}`"):
        await world.attempt()

    folder.mkdir(parents=True)
    (folder / program).write_text("#!/bin/sh\nexec /bin/cat\n")
    (folder / program).chmod(0o755)
    assert (await world.attempt())["stop"] == "Finished"
    assert "Sort the pebbles." in (await world.events("command"))[0].output
