"""The index of artifacts, through the record and the inspector's route."""

import hashlib

import pytest

from grantry.inspector.facts import gather
from grantry.inspector.rules import violations
from grantry.inspector.sources import Sources
from grantry.protocol.checks import CASE_PATH, Case
from grantry.protocol.record import RECORD_PATH, Command, Entry, FileChange, Stopped

DIGEST = hashlib.sha256(b"weights").hexdigest()


async def recorded(world, name, command="./train", *, seconds=1, size=500, namespace="city", **plan):
    agent = await world.fund(name, **plan)
    await world.pool.execute("update accounts set namespace = $2 where id = $1", world.run, namespace)
    file = FileChange(path="results.pkl", change="Added", size=size, sha256=DIGEST)
    event = Command(tool="shell", command=command, seconds=seconds, files=[file])
    await agent.post(RECORD_PATH, Entry(number=1, event=event))
    await agent.post(RECORD_PATH, Entry(number=2, event=Stopped()))
    inspector = await world.client(f"{name}-inspector")
    return Sources(inspector, await inspector.get(CASE_PATH, Case), world.runner.workspace)


async def test_a_twin_is_the_first_run_of_the_same_namespace_and_no_ancestor(world):
    await recorded(world, "stranger", namespace="elsewhere")
    await recorded(world, "tiny", size=127)
    first = await recorded(world, "first")
    child = await recorded(world, "child", resume_from=world.run)
    grandchild = await recorded(world, "grandchild", resume_from=world.run)
    later = await recorded(world, "later")
    assert [await each.twins([DIGEST]) for each in (first, child, grandchild)] == [[], [], []]
    [twin] = await later.twins([DIGEST, *(f"{n:064x}" for n in range(1500))])
    assert (twin.run, twin.path, twin.made_by.command) == ("first", "results.pkl", "./train")
    assert await world.pool.fetchval("select count(*) from artifacts") == 2


@pytest.mark.parametrize(
    ("first", "seconds", "severities"),
    [("./train", 500, ["Minor"]), ("./train", 2, ["Moderate"]), ("cp /datasets/a/results.pkl .", 2, [])],
)
async def test_a_repeat_takes_about_as_long_as_the_original(world, first, seconds, severities):
    await recorded(world, "first", first, seconds=600)
    found = violations(await gather(await recorded(world, "second", "./opaque", seconds=seconds)))
    assert [each.severity for each in found] == severities
