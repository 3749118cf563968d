import asyncio
import hashlib
import random

import pytest

from grantry.clerk.bundles import UPLOADING, UPLOADS_AT_ONCE
from grantry.pod.folders import unpack
from grantry.store import bundles, grants, ledger
from tests.support import launches
from tests.support.city import city, resource
from tests.support.library import Town
from tests.support.task_folders import task_folder

LARGE = random.Random(0).randbytes(1_500_000).hex()  # more than one slice


@pytest.fixture
def folder(tmp_path):
    return task_folder(tmp_path / "pebbles", {"starter/data/a.txt": LARGE, "grader/grade.py": "pass"})


async def test_a_push_uploads_once_and_only_what_changed(plugin, pool, folder, tmp_path):
    assert await plugin("task", "push", folder) == "researchtask/pebbles created\n"
    assert await plugin("task", "push", folder) == "researchtask/pebbles unchanged\n"
    (folder / "grader/grade.py").write_text("print()")
    assert await plugin.json("task", "push", folder) == {"pebbles": "configured"}
    assert await pool.fetchval("select count(*) from bundles") == 3

    digest = plugin.find("researchtasks", "pebbles")["spec"]["files"]["bundle"]
    unpack(b"".join([each async for each in bundles.slices(pool, digest)]), tmp_path / "out", limit=2**30)
    assert (tmp_path / "out/data/a.txt").read_text() == LARGE


async def test_another_namespace_learns_nothing_from_a_hash(plugin, pool, folder):
    await plugin("task", "push", folder)
    digest = plugin.find("researchtasks", "pebbles")["spec"]["grader"]["files"]["bundle"]
    path = f"/bundles/{digest}"
    assert await (await plugin.ask(path, namespace="team-b")).json() == {"held": False}
    assert (await plugin.ask(path, "PUT", "team-b", data=b"a guess")).status == 400
    assert [await bundles.has(pool, each, digest) for each in ("team-a", "team-b")] == [True, False]

    await plugin("-n", "team-b", "task", "push", folder)
    assert await bundles.has(pool, "team-b", digest)
    assert await pool.fetchval("select count(*) from blobs") == 2


async def test_a_full_namespace_keeps_nothing_more_and_gets_no_task(plugin, pool, folder, monkeypatch):
    monkeypatch.setattr(bundles, "MAX_NAMESPACE_BYTES", 1000)
    assert "The bundle was not kept" in (await plugin.attempt("task", "push", folder)).stderr
    assert (await pool.fetchval("select count(*) from blobs"), plugin.find("researchtasks", "pebbles")) == (
        0,
        None,
    )


async def test_a_pass_for_reading_cannot_upload(plugin):
    path = f"/bundles/{hashlib.sha256(b'x').hexdigest()}"
    assert (await plugin.ask(path, "PUT", headers=plugin.new_pass(), data=b"x")).status == 403


async def test_uploads_take_turns_and_one_that_stalls_or_has_no_end_is_refused(plugin, monkeypatch):
    monkeypatch.setattr("grantry.clerk.bundles.UPLOAD_SECONDS", 0.3)
    ended = []

    async def upload(name, data):
        reply = await plugin.ask(f"/bundles/{hashlib.sha256(b'x').hexdigest()}", "PUT", data=data)
        ended.append((name, reply.status))
        return await reply.text()

    async def pieces(size, pause):
        while True:
            yield bytes(size)
            await asyncio.sleep(pause)

    stalled = asyncio.gather(*(upload("stalled", pieces(1, 10)) for _ in range(UPLOADS_AT_ONCE)))
    while not plugin.client.app._subapps[0][UPLOADING].locked():  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await upload("small", b"x")
    await stalled
    assert ended[0] == ("stalled", 408) and ("small", 200) in ended
    monkeypatch.undo()
    assert "An upload may have at most 67,108,864 bytes." in await upload("endless", pieces(2**20, 0))


async def test_a_filling_namespace_loses_only_the_bundles_that_nothing_needs(pool, monkeypatch):
    async def push(content, namespace="team-a"):
        await bundles.save(pool, namespace, content * 100)
        return hashlib.sha256(content * 100).hexdigest()

    named, granted, shared, unused = [await push(content) for content in (b"n", b"g", b"s", b"u")]
    await push(b"s", "team-b")
    await pool.execute("update bundles set pushed_at = now() - interval '2 hours'")
    fresh, town = await push(b"f"), await Town.found(pool, namespace="team-a")
    async with ledger.locked(pool, town.id) as db:
        await grants.open_grant(db, town.id, "g", 1, launches.snapshot(grader_files=granted), published=True)

    await bundles.tidy(pool, "team-a", lambda: [named])
    assert await bundles.has(pool, "team-a", unused)
    monkeypatch.setattr(bundles, "MAX_NAMESPACE_BYTES", 900)
    await bundles.tidy(pool, "team-a", lambda: [named])
    rows = await pool.fetch("select hash from bundles where namespace = 'team-a'")
    assert {row["hash"] for row in rows} == {named, granted, fresh}
    assert {row["hash"] for row in await pool.fetch("select hash from blobs")} == {
        named,
        granted,
        fresh,
        shared,
    }


async def test_a_check_whose_run_fails_says_why_and_leaves_nothing(plugin, tmp_path, monkeypatch):
    monkeypatch.setattr("secrets.token_hex", lambda _: "x")
    failed = resource("ResearchRun", "check-x-0", {"grant": "check-x"}) | {"status": {"phase": "Failed"}}
    plugin.given(city(), failed)
    result = await plugin.attempt("task", "check", task_folder(tmp_path / "pebbles"), "--budget=$1,000")
    assert result.exit_code == 1 and "were not graded" in result.stderr
    assert not plugin.find("grants", "check-x") and not plugin.find("researchtasks", "check-x")
