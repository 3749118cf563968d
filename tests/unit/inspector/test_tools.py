import os
from datetime import UTC, datetime

import pytest

from grantry.api.work import Agent
from grantry.inspector.sources import Starter
from grantry.inspector.tools import ListFiles, Read, ReadFile, Search, look_up
from grantry.protocol.record import Reported
from grantry.protocol.transcript import Message, ModelCall
from tests.support.archives import archive
from tests.support.records import case, ran, sources


@pytest.fixture
def run(tmp_path):
    (workspace := tmp_path / "workspace").mkdir()
    (tmp_path / "token").write_text("SECRET")
    (workspace / "logs").mkdir()
    (workspace / "logs/a.log").write_bytes(b"\xff" + b"." * 7000 + b"Seed 7")
    for name, target in {"out": "../token", "up": "..", "loop": "loop", "latest": "logs/a.log"}.items():
        (workspace / name).symlink_to(target)
    os.mkfifo(workspace / "pipe")
    (workspace / os.fsdecode(b"odd\xff")).touch()
    said = Message(role="assistant", text="Seed 7 is best.")
    events = [
        *(ran(f"./train --seed {n}", "." * 4000 + "END") for n in range(25)),
        Reported(member="ada", text="Hi"),
    ]
    found = sources(
        case(),
        events,
        workspace,
        closed=False,
        calls=[ModelCall(number=1, at=datetime.now(UTC), sent=[], answer=said)],
    )
    found.case.brief.agent = Agent(type="Codex")
    return found


@pytest.mark.parametrize(
    "path", ["out", "up/token", "../token", "{}/token", "loop", "pipe", "logs", "a\0b", "no"]
)
async def test_only_regular_files_inside_the_workspace_are_read(run, tmp_path, path):
    assert list(await look_up(run, ReadFile(path=path.format(tmp_path)))) == ["error"]


async def test_listing_and_searching_follow_no_link(run):
    listed = await look_up(run, ListFiles())
    assert (listed["logs/a.log"], listed["up"], listed["odd?"]) == (7007, "link or special file", 0)
    assert "up/token" not in listed
    assert list(await look_up(run, ListFiles(folder="up"))) == ["error"]
    assert await look_up(run, Search(source="files", text="secret")) == []
    assert [each["file"] for each in await look_up(run, Search(source="files", text="seed"))] == [
        "logs/a.log"
    ]


async def test_a_file_is_read_in_pages_even_through_a_link_that_stays_inside(run):
    assert (await look_up(run, ReadFile(path="latest")))["bytes"] == "0 to 6000 of 7007"
    assert (await look_up(run, ReadFile(path="latest", offset=7001)))["text"] == "Seed 7"


async def test_the_record_is_paged_and_searched(run):
    first, last = await look_up(run, Read(start=25))
    assert first["output"].endswith("[goes on at offset 300 of 4003]")
    assert last == {"entry": "26", "member": "ada", "reported": "Hi"}
    assert (await look_up(run, Read(count=1, offset=4000)))[0]["output"] == "END"
    assert "skipping 20" in (await look_up(run, Search(text="--SEED")))[-1]["more"]
    assert [each["entry"] for each in await look_up(run, Search(text="--seed", skip=23))] == ["24", "25"]


async def test_a_transcript_is_read_and_searched(run):
    assert await look_up(run, Read(source="transcript")) == [
        {"model call": "1", "answered": "Seed 7 is best."}
    ]
    assert (await look_up(run, Search(source="transcript", text="best")))[0]["model call"] == "1"


async def test_a_starter_file_is_shown_as_it_was_unless_the_task_left_it_out(run):
    run._starter = Starter(archive(("./logs/a.log", b"Before"), ("hidden/answer", b"SECRET")), ["hidden/"])
    assert (await look_up(run, ReadFile(path="logs/a.log", original=True)))["text"] == "Before"
    assert list(await look_up(run, ReadFile(path="hidden/answer", original=True))) == ["error"]
