import pytest

from grantry.grader.kept_files import gather
from grantry.protocol.record import Command, Entry
from grantry.store import library, records
from tests.support.city import city
from tests.support.library import Town


@pytest.fixture
async def dispute(town, plugin, pool, tmp_path):
    plugin.given(city(name="atlantis"))
    run = await town.start("claim", "north")
    attempt = await pool.fetchval(
        "insert into attempts (job, run_id, stage, number, seconds, gpus) values ('', $1, 'agent', 1, 1, 0) "
        "returning id",
        run,
    )
    command = Command(tool="shell", command="python3 train.py", output="0.5", exit_code=0, seconds=1)
    await records.append(pool, run, attempt, Entry(number=1, event=command))
    (tmp_path / "work/.git").mkdir(parents=True)
    (tmp_path / "work/train.py").write_text("print(0.5)")
    await library.keep_files(pool, run, gather(tmp_path / "work"))
    evidence = [
        {"claim": "loss", "value": 0.5, "command": 1},
        {"claim": "lie", "value": 1, "command": 10**30},
    ]
    await town.finish("claim", title="Warm up \x1b[2J", body="Text.\nStanding:  Confirmed", evidence=evidence)
    await town.paper("yes", "south", verifies="claim", verification="Confirmed")
    await town.paper("no", "west", verifies="claim", verification="Refuted")
    await town.paper("late", "east", verifies="claim", paper=False, cleared=None)
    await (await Town.found(pool, namespace="team-b")).paper("abroad", "north", title="Warm up")


async def test_the_mayor_lists_filters_and_searches_the_namespaces_own_library(plugin, dispute, monkeypatch):
    async def names(*arguments):
        return [each["name"] for each in await plugin.json("papers", *arguments)]

    monkeypatch.setattr("grantry.cli.verbs.papers.MAX_RESULTS", 3)
    assert await names() == ["late", "no", "yes", "claim"]
    assert await names("list", "--standing=disputed") == await names("search", "warming") == ["claim"]
    assert await names("--city=atlantis", "list", "--lab=south") == ["yes"]
    assert (await plugin.attempt("papers", "--city=other", "list")).exit_code == 1
    cut = await plugin.attempt("papers", "list", "--limit=2")
    assert "Uncleared" in cut.stdout and "Refuted claim" in cut.stdout and "newest 2" in cut.stderr


async def test_a_paper_is_shown_with_its_evidence_and_dispute(plugin, town, dispute):
    shown = await plugin("papers", "show", "claim")
    assert "\x1b" not in shown and "\nStanding:      Disputed" in shown and shown.count("\nStanding:") == 1
    for text in ("loss: 0.5 (entry 1: python3 train.py)", "Refuted by west in no", "not counted", ".git"):
        assert text in shown
    assert "to settle the dispute" not in shown
    await town.call(["claim", "no"])
    assert "to settle the dispute" in await plugin("papers", "show", "claim")
    assert (await plugin.json("papers", "show", "no"))["cites"] == ["claim"]
    assert "has no paper abroad" in (await plugin.attempt("papers", "show", "abroad")).stderr


async def test_code_is_unpacked_and_overwrites_nothing(plugin, dispute, tmp_path):
    await plugin("papers", "code", "claim", tmp_path / "out")
    assert (tmp_path / "out/train.py").read_text() == "print(0.5)"
    assert "exists" in (await plugin.attempt("papers", "code", "claim", tmp_path / "out")).stderr
    assert "has no files of yes" in (await plugin.attempt("papers", "code", "yes")).stderr
