import io
import json
import tarfile

import pytest

from grantry.api.work import Agent
from grantry.protocol.library import Inventory, KeptFiles
from grantry.store import ledger, library
from tests.support.library import Town
from tests.support.turns import FINISH, MEASURE, PAPER, call, citing, shell


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


async def test_a_skeptic_is_told_the_paper_reruns_its_code_and_must_give_a_verdict(world):
    town = await Town.found(world.pool)
    await town.paper("claim", "north", title="Pebbles sort themselves", body="Shake the tray.")
    code = archive({"src/run.py": b"print(3 / 4)", "../escaped": b""})
    await library.keep_files(world.pool, town.runs["claim"], KeptFiles(inventory=Inventory(), archive=code))
    run = await town.start("run", "south", verifies="claim")
    await world.admit("run", run, (await ledger.purses(world.pool, run))["model"].id)

    conclusion = await world.attempt(
        call("search_library", query="pebbles")
        + call("read_paper", name="claim")
        + call("fetch_code", name="absent")
        + call("fetch_code", name="claim")
        + shell("python3 ~/library/claim/src/run.py"),
        citing(7, cites=["claim"]),
        citing(7, cites=["claim"], verification="Confirmed"),
    )
    assert "Pebbles sort themselves" in world.provider.requests[0]["messages"][1]["content"]
    found, read, absent, *_ = await world.events("command")
    assert '"name":"claim"' in found.output and read.output.endswith("Shake the tray.")
    assert absent.exit_code == 1 and "no code of absent" in absent.output
    assert [path.name for path in (world.runner.home / "library").iterdir()] == ["claim"]
    assert "`verification` is needed" in (await world.events("note"))[0].text
    assert (conclusion["paper"]["verification"], conclusion["paper"]["cites"]) == ("Confirmed", ["claim"])


async def test_a_benchmarks_run_is_offered_no_library(world):
    await world.fund()
    await world.attempt(FINISH)
    assert "read_paper" not in str(world.provider.requests)


async def leaving(world, script):
    await world.fund(agent=Agent(type="Command", command=["sh", "-c", script]))
    return await world.attempt()


async def test_another_agents_paper_is_read_from_its_file(world):
    paper = PAPER | {"evidence": [{"claim": "score", "value": 0.75}]}
    (world.runner.home / "draft").write_text(
        json.dumps(paper, indent=1), encoding="utf-8-sig", newline="\r\n"
    )
    conclusion = await leaving(world, f"{MEASURE}; cp ~/draft paper.json; exit 1")
    assert conclusion["paper"]["evidence"] == [{"claim": "score", "value": 0.75, "command": 2}]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo '{}' > paper.json", "title: Field required"),
        ("mkfifo paper.json", "not a regular file"),
        ("ln -s ../task.md paper.json", "symbolic links"),
        ("truncate -s 3M paper.json", "larger than"),
    ],
)
async def test_a_file_that_is_no_paper_is_explained(world, script, cause):
    conclusion = await leaving(world, script)
    assert conclusion["stop"] == "Finished" and "paper" not in conclusion and cause in conclusion["detail"]
