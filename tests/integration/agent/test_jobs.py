import asyncio
import os
import signal

import pytest

from grantry.agent import gpu_reports
from grantry.agent.builtin import jobs
from grantry.agent.clock import Clock
from grantry.api.work import Agent
from grantry.pod.program import PodError
from grantry.protocol.record import RECORD_PATH, Command, Entry, Started
from hack.loopback.sandbox import is_running
from tests.support.turns import FINISH, MEASURE, call, citing, last_words, shell, until_asked

WAIT, STATUS, CANCEL = call("wait"), call("job_status", job=3), call("cancel_job", job=3)

NVML = """
from types import SimpleNamespace
class NVMLError(Exception): pass
def refuse(*_): raise NVMLError
def __getattr__(name): return refuse
def nvmlInit(): pass
def nvmlDeviceGetCount(): return 2
def nvmlDeviceGetHandleByIndex(index): return index + 1
def nvmlDeviceGetUtilizationRates(gpu): return SimpleNamespace(gpu=40 * gpu)
"""


def start(command):
    return call("start_job", command=command)


async def by_tool(world):
    return {command.tool: command for command in await world.events("command")}


async def test_waiting_costs_no_call_and_a_jobs_output_is_evidence(world):
    await world.fund()
    conclusion = await world.attempt(
        start(f"sleep 1; {MEASURE} | tee score; exit 3"), WAIT, STATUS, citing(5)
    )
    assert conclusion["stop"] == "Finished" and len(world.provider.requests) == 4
    commands = await by_tool(world)
    job = commands["job"]
    assert (job.job, job.output, job.exit_code, job.files[0].path) == (3, "0.75\n", 3, "score")
    assert "job 3 ended: exit code 3" in last_words(world.provider.requests[2])
    assert "exit code 3" in commands["recall"].output
    assert (world.runner.home / "jobs/3.log").read_text() == "0.75\n"


async def test_a_quiet_job_is_seen_to_work_even_in_a_session_of_its_own(world):
    await world.fund()
    spin = "setsid -w sh -c 'echo $$ > pid; while :; do :; done'"
    ready = shell("until [ -s pid ]; do sleep 0.02; done")
    await world.attempt(
        start(f"(echo begun; sleep 60) | grep begun & {spin}"), ready, STATUS, FINISH, CANCEL, FINISH
    )
    commands = await by_tool(world)
    status = commands["status"]
    assert status.output == "begun\n"  # grep would have held it back
    assert status.activity.cpu_cores > 0 and status.activity.log_age > 0
    assert "CPU cores in use" in last_words(world.provider.requests[3])
    assert "job 3" in (await world.events("note"))[0].text
    assert commands["job"].interruption == "Cancelled"
    assert not is_running((world.runner.workspace / "pid").read_text())


@pytest.mark.parametrize(("command", "stalls"), [("sleep 60", True), ("while :; do :; done", False)])
async def test_only_an_idle_job_is_announced_as_stalled(world, monkeypatch, command, stalls):
    monkeypatch.setattr(jobs, "WATCH_SECONDS", 0.2)
    monkeypatch.setattr(jobs, "STALL_SECONDS", 0.7)
    await world.fund()
    await world.attempt(start(command), call("wait", seconds=20 if stalls else 1.5, all=True), CANCEL, FINISH)
    assert ("Job 3 has stalled" in last_words(world.provider.requests[2])) == stalls
    assert (await by_tool(world))["wait"].seconds < 20


async def test_there_is_no_waiting_for_nothing(world):
    await world.fund()
    await world.attempt(WAIT + STATUS, FINISH)
    assert "nothing to wait for" in (await by_tool(world))["wait"].output
    assert "no such job" in (await world.events("note"))[0].text


async def test_a_sandbox_that_goes_down_ends_its_jobs_and_not_the_run(world):
    await world.fund()
    running = asyncio.create_task(
        world.attempt(start("echo $$ > pid; mv pid up; exec sleep 60"), WAIT, shell(MEASURE), citing(8))
    )
    await world.appears("up")
    world.runner.server.kill()
    world.runner.server.wait()
    os.kill(int((world.runner.workspace / "up").read_text()), signal.SIGKILL)
    world.runner.start()
    assert (await running)["stop"] == "Finished"
    assert (await by_tool(world))["job"].interruption == "SandboxRestart"


async def test_the_end_of_time_records_a_jobs_output_before_the_paper(world, hurried):
    await world.fund()
    conclusion = await world.attempt(start(f"{MEASURE}; sleep 60"), until_asked(WAIT))
    assert conclusion["stop"] == "TimeLimit" and conclusion["paper"]
    assert '"0.75"' in last_words(world.provider.requests[-1])


async def test_a_stopped_pod_records_its_jobs(world):
    await world.fund()
    clock = Clock(30)
    first = asyncio.create_task(world.attempt(start("echo begun; touch up; sleep 60"), WAIT, clock=clock))
    await world.appears("up")
    clock.stop()
    with pytest.raises(PodError, match="stopped"):
        await first
    job = (await by_tool(world))["job"]
    assert (job.output, job.interruption) == ("begun\n", "PodStopped")


async def test_a_job_whose_node_died_is_not_waited_for(world):
    gateway = await world.fund()
    for number, event in enumerate((Started(), Command(tool="start", command="sleep 60")), 1):
        await gateway.post(RECORD_PATH, Entry(number=number, event=event))
    assert (await world.attempt(WAIT, FINISH))["stop"] == "Finished"
    assert "job 2 ended: interrupted" in last_words(world.provider.requests[0])


async def test_gpu_use_reaches_a_jobs_status_and_the_monitor(world, monkeypatch):
    monkeypatch.setattr(gpu_reports, "REPORT_SECONDS", 0.1)
    monkeypatch.setattr(gpu_reports, "SAMPLES", 2)
    (world.runner.folder / "lib/pynvml.py").write_text(NVML)
    world.runner.stop()
    world.runner.start("--gpus")
    await world.fund(pod={"gpus": 2})
    await world.attempt(start("sleep 60"), STATUS, CANCEL, FINISH)
    assert "busiest GPU is at 80%" in last_words(world.provider.requests[2])
    assert [gpu.mean_utilization for gpu in (await by_tool(world))["job"].gpus] == [40, 80]
    assert await world.pool.fetchval("select gpu_utilization from attempts") == [40, 80]


async def test_jobs_can_be_switched_off(world):
    await world.fund(agent=Agent(background_jobs=False))
    await world.attempt(start("true"), FINISH)
    assert "start_job" not in str(world.provider.requests[0]) and not await world.events("command")
