"""Real runs, exported by the plugin, and read by Inspect AI itself."""

import asyncio
import json
import os
import subprocess

import pytest

from grantry.api.work import Agent
from hack.toolchain import install_apart
from tests.integration.agent.conftest import world  # noqa: F401
from tests.integration.inspection.conftest import PROGRAM
from tests.support.plugin import plugin  # noqa: F401
from tests.support.turns import FINISH, call, shell

READ = """
import json, sys
from inspect_ai.log import read_eval_log, read_eval_log_sample, read_eval_log_sample_summaries
def read(path):
    log, [summary] = read_eval_log(path), read_eval_log_sample_summaries(path)
    assert read_eval_log(path, header_only=True).results == log.results
    assert read_eval_log_sample(path, summary.id).messages == log.samples[0].messages
    return log.model_dump(mode="json", exclude_none=True)
json.dump([read(path) for path in sys.argv[1:]], sys.stdout)
"""
OFFLINE = ["unshare", "--net"] if os.geteuid() == 0 else []
RESULT = {
    "normalized": 0.9,
    "completion": 1,
    "improved": True,
    "metrics": [{"subtask": "sorting", "name": "accuracy", "value": 0.75}],
}


@pytest.fixture(scope="module")
def reader():
    return install_apart("inspect", "Inspect AI") / "bin/python"


async def test_inspect_reads_a_group_and_a_third_party_agent(world, plugin, reader, tmp_path):  # noqa: F811
    async def exported(name, **status):
        await world.settled()
        run = {"kind": "ResearchRun", "metadata": {"name": name}, "spec": {"grant": name}, "status": status}
        plugin.given(run, namespace="city")
        await plugin("export", "-ncity", name, tmp_path / name, "--eval")
        return tmp_path / name / f"{name}.eval"

    await world.fund("group", agent=Agent(group_size=1))
    world.provider.members = lambda body: (
        call("report", report="Sorted.") if body["messages"][-1]["role"] == "tool" else shell("echo theirs")
    )
    assignment = {"member": "ada", "stage": "experiments", "instructions": "Sort them."}
    steps = [shell("echo wörld; exit 2"), [("shell", '{"command": "\\ud800"}')]]
    await world.attempt(*steps, call("delegate", assignments=[assignment]), call("wait"), FINISH)
    group = await exported("group", phase="Completed", result=RESULT, verdict="NEEDS_REVIEW")
    requests = len(world.provider.requests)

    await world.fund("whole", agent=Agent(type="Command", command=["python3", "-c", PROGRAM]))
    (world.runner.home / "token").write_text("whole-sandbox")
    await world.attempt([("Bash", {"command": "echo hello"})], "Done.")
    whole = await exported("whole", phase="Failed", stopReason="WorkspaceLost")

    command = [*OFFLINE, reader, "-c", READ, group, whole]
    output = await asyncio.to_thread(subprocess.check_output, command, env={"HOME": str(tmp_path)})
    group, whole = json.loads(output)

    [sample] = group["samples"]
    assert (group["status"], sample["id"], sample["input"]) == ("success", "group", "Sort the pebbles.")
    scores = sample["scores"]["grantry"]["value"]
    assert (scores["normalized"], scores["raw_normalized"], scores["sorting/accuracy"]) == (0, 0.9, 0.75)
    assert group["results"]["scores"][0]["metrics"]["completion"]["value"] == 1
    assert group["stats"]["model_usage"]["default"]["output_tokens"] == 100 * requests
    asked, called, answered, *_ = sample["messages"]
    assert (asked["role"], called["tool_calls"][0]["function"]) == ("user", "shell")
    assert (answered["content"], answered["error"]["message"]) == ("wörld\n", "exit code 2")
    assert sum(event["event"] == "model" for event in sample["events"]) == requests
    theirs = [event for event in sample["events"] if event["span_id"] == "member ada"]
    assert (theirs[0]["name"], theirs[-1]["event"]) == ("ada", "span_end")
    assert next(event["result"] for event in theirs if event["event"] == "tool") == "theirs\n"
    assert sample["metadata"]["conclusion"]["paper"]["title"] == "Pebbles"

    assert (whole["status"], whole["error"]["message"]) == ("error", "WorkspaceLost")
    messages = whole["samples"][0]["messages"]
    assert [each["content"] for each in messages] == ["Go.", "", "hello\n", "Done."]
    assert messages[1]["tool_calls"][0]["arguments"] == {"command": "echo hello"}
