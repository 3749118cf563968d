import asyncio
import io
import tarfile

import asyncpg
import pytest

from grantry.agent.preparation import prepare
from grantry.agent.volume import Volume
from grantry.pod.gateway import RefusedError
from grantry.protocol.brief import ALLOWANCE_PATH, BRIEF_PATH, CONCLUSION_PATH, STARTER_PATH, Allowance, Brief
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.record import INHERIT_PATH, MAX_ENTRY_BYTES, RECORD_PATH, Entry, Note, RecordPage
from grantry.store import records
from tests.support.launches import WITHHELD, snapshot, task


def note(number, text="hello"):
    return Entry(number=number, event=Note(text=text))


async def refusal(request):
    with pytest.raises(RefusedError) as caught:
        await request
    return caught.value.status


async def test_appends_are_gapless_and_may_be_repeated_but_not_changed(world):
    agent = await world.fund()
    await asyncio.gather(*(agent.post(RECORD_PATH, note(1, "nul \0")) for _ in range(5)))
    assert await refusal(agent.post(RECORD_PATH, note(3))) == 409
    await agent.post(RECORD_PATH, note(2))
    assert await refusal(agent.post(RECORD_PATH, note(1, "rewritten"))) == 409
    assert [event.text for event in await world.events()] == ["nul \N{REPLACEMENT CHARACTER}", "hello"]


@pytest.mark.parametrize(
    "statement", ["update records set number = 9", "delete from records", "truncate records"]
)
async def test_not_even_the_owner_rewrites_a_record(pool, statement):
    with pytest.raises(asyncpg.RaiseError, match="append-only"):
        await pool.execute(statement)


async def test_only_the_agents_token_writes_and_the_sandboxs_opens_nothing(world):
    await (await world.fund()).post(RECORD_PATH, note(1))
    for scope in ("sandbox", "grader", "inspector"):
        other = await world.client(f"run-{scope}")
        assert await refusal(other.post(RECORD_PATH, note(2))) == 403
        assert await refusal(other.post(CONCLUSION_PATH, Conclusion(stop="Finished"))) == 403
        assert await refusal(other.request("POST", INHERIT_PATH)) == 403
        for path in (BRIEF_PATH,) if scope == "inspector" else (BRIEF_PATH, STARTER_PATH, ALLOWANCE_PATH):
            assert await refusal(other.request("GET", path)) == 403
        if scope == "sandbox":
            assert await refusal(other.request("GET", RECORD_PATH)) == 403
        else:
            assert len([entry async for entry in other.record()]) == 1


async def test_a_token_reaches_only_its_own_run_and_only_while_it_lasts(world):
    first, second = await world.fund("first"), await world.fund("second")
    await first.post(RECORD_PATH, note(1))
    assert [entry async for entry in second.record()] == []
    await world.pool.execute("delete from tokens")
    assert await refusal(first.post(RECORD_PATH, note(2))) == 401


async def test_a_long_record_is_read_in_pages_of_bounded_size(world, monkeypatch):
    monkeypatch.setattr(records, "PAGE_BYTES", 2500)
    agent = await world.fund()
    for number in range(1, 13):
        await agent.post(RECORD_PATH, note(number, "x" * (9000 if number == 5 else 1000)))
    assert len((await agent.get(RECORD_PATH, RecordPage)).entries) == 4
    assert [entry.number async for entry in agent.record()] == list(range(1, 13))


async def test_what_is_too_large_or_malformed_is_refused(world, monkeypatch):
    agent = await world.fund()
    assert await refusal(agent.post(RECORD_PATH, note(1, "x" * MAX_ENTRY_BYTES))) == 413
    assert await refusal(agent.request("POST", RECORD_PATH, b'{"number": 1}')) == 400
    assert await refusal(agent.request("GET", f"{RECORD_PATH}?after=-1")) == 400
    assert (await agent.get(f"{RECORD_PATH}?after=9999999999", RecordPage)).entries == []
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 1500)
    await agent.post(RECORD_PATH, note(1, "x" * 1000))
    assert await refusal(agent.post(RECORD_PATH, note(2, "x" * 1000))) == 413


async def test_the_first_conclusion_stands(world):
    agent = await world.fund()
    for stop in ("TimeLimit", "Finished"):
        await agent.post(CONCLUSION_PATH, Conclusion(stop=stop))
    assert (await world.conclusion())["stop"] == "TimeLimit"


async def test_the_allowance_counts_from_the_pods_start(world):
    agent = await world.fund(credit=500)
    assert await agent.get(ALLOWANCE_PATH, Allowance) == Allowance(credit=500)
    await world.pool.execute("update attempts set started_at = now() - interval '100 seconds'")
    assert 400 < (await agent.get(ALLOWANCE_PATH, Allowance)).pod_seconds <= 500


async def test_the_gate_prepares_the_workspace_once_from_the_starter_files(world, tmp_path):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name in ("train.py", "hint.txt"):
            tar.addfile(tarfile.TarInfo(name))
    await world.pool.execute("insert into blobs values ('starter', $1)", archive.getvalue())
    files = {"configMap": "files", "exclude": ["hint.*"]}
    agent = await world.fund(work=snapshot(task=task(files=files), starter_files="starter"))
    brief, workspace = await agent.get(BRIEF_PATH, Brief), tmp_path / "volume/run/workspace"
    assert not [word for word in WITHHELD if word in brief.model_dump_json()]

    await prepare(agent, brief, Volume(tmp_path / "volume"), tmp_path, copied=False)
    assert sorted(path.name for path in workspace.iterdir()) == [".git", "train.py"]
    (workspace / "train.py").write_text("edited")
    await prepare(agent, brief, Volume(tmp_path / "volume"), tmp_path, copied=False)
    assert (workspace / "train.py").read_text() == "edited"
