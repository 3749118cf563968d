import asyncio
import json
import socket
from contextlib import closing

import pytest

from grantry.agent.clock import Clock
from grantry.agent.sandbox import Request, Sandbox
from grantry.pod.runner import wire
from hack.loopback.sandbox import Runner, is_running


@pytest.fixture
def runner(tmp_path):
    with Runner(tmp_path).serving("--gpus") as runner:
        yield runner


async def run(runner, script, seconds=20, clock=None, **request):
    output = bytearray()
    request = Request(**{"kind": "shell", "argv": [script]} | request)
    ending = await Sandbox(clock or Clock(60), runner.port).run(request, output.extend, seconds)
    return ending, output.decode()


async def appears(path):
    async with asyncio.timeout(10):
        while not path.exists():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_both_streams_and_the_exit_code_come_back_whole(runner):
    ending, output = await run(
        runner, "cat; echo $EXTRA >&2; exit 3", stdin="é" * 10**6, env={"EXTRA": "end"}
    )
    assert (ending.exit_code, ending.stopped, output) == (3, False, "é" * 10**6 + "end\n")


async def test_commands_start_with_no_signal_blocked_or_ignored(runner):
    assert (await run(runner, "kill -TERM $$; echo survived"))[0].exit_code == 143
    assert (await run(runner, "yes | head -1"))[1] == "y\n"


async def test_a_timeout_kills_the_commands_children_and_keeps_its_output(runner):
    ending, output = await run(runner, "timeout 60 sh -c 'echo $$; exec sleep 60'; true", seconds=1)
    assert (ending.exit_code, ending.stopped) == (137, True)
    await asyncio.sleep(0.2)
    assert not is_running(output)


async def test_endless_output_does_not_outlast_the_timeout(runner):
    ending = await Sandbox(Clock(60), runner.port).run(
        Request(kind="exec", argv=["yes"]), lambda _: None, 0.3
    )
    assert ending.stopped


async def test_a_background_job_neither_holds_the_command_nor_dies_with_it(runner):
    job = "(while [ ! -e go ]; do sleep 0.02; done; seq 100000 && touch done) & echo started"
    assert (await run(runner, job))[1] == "started\n"
    (runner.workspace / "go").touch()
    await appears(runner.workspace / "done")


@pytest.mark.parametrize("argv", [["no-such-program"], ["echo", "a\0b"], ["echo", "x" * 10**6]], ids=range(3))
async def test_what_cannot_start_is_reported(runner, argv):
    ending, output = await run(runner, "", kind="exec", argv=argv)
    assert ending.exit_code == 127 and output.startswith("Could not start")


async def test_a_sandbox_that_goes_down_is_noticed_and_waited_for(runner):
    running = asyncio.create_task(run(runner, "echo before; touch up; sleep 2"))
    await appears(runner.workspace / "up")
    await asyncio.sleep(0.2)
    runner.server.kill()
    runner.server.wait()
    ending, output = await running
    assert (ending.exit_code, output) == (None, "before\n")
    asyncio.get_running_loop().call_later(0.2, runner.start)
    assert (await run(runner, "echo after"))[1] == "after\n"


async def test_stopping_the_clock_stops_the_command(runner):
    clock = Clock(60)
    running = asyncio.create_task(run(runner, "touch up; sleep 60", seconds=60, clock=clock))
    await appears(runner.workspace / "up")
    clock.stop()
    assert (await running)[0].stopped


async def test_no_other_process_can_share_the_port_or_upset_the_server(runner):
    await run(runner, "true")
    with pytest.raises(OSError, match="in use"):
        socket.create_server(("127.0.0.1", runner.port), reuse_port=True)
    with socket.create_connection(("127.0.0.1", runner.port)) as stray:
        stray.sendall(b"GET / HTTP/1.0\r\n\r\n")
    assert (await run(runner, "echo fine"))[1] == "fine\n"


@pytest.mark.parametrize("job", ["first", 1.5, True, 10**400], ids=["text", "fraction", "flag", "huge"])
async def test_another_clients_bad_job_number_does_not_reach_our_probe(runner, job):
    await run(runner, "true")
    request = {"kind": "shell", "argv": ["echo up; sleep 60"], "stdin": "", "env": {}, "job": job}
    reader, writer = await asyncio.open_connection("127.0.0.1", runner.port)
    with closing(writer):
        writer.write(wire.frame(wire.REQUEST, json.dumps(request).encode()))
        await reader.read(1)
        probe = await Sandbox(Clock(60), runner.port).probe()
    assert (probe.exit_code, probe.cpu_seconds) == (0, {})
