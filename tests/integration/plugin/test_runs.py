"""`logs` and `export`."""

import asyncio
import json
import zipfile
from datetime import UTC, datetime

import pytest

from grantry.api.work import Agent
from grantry.kube.wire import ApiError
from grantry.protocol.library import Inventory, KeptFiles, LeftOut
from grantry.protocol.outcomes import Grading, Inspection, Violation
from grantry.protocol.record import Assigned, Command, Entry, FileChange, Reported, Started, Turn
from grantry.store import checks, dossiers, ledger, library, records, runs
from tests.support.archives import archive
from tests.support.city import resource
from tests.support.library import Town

EVENTS = [
    Started(),
    Turn(text="I will [bold]train[/].\n12:00:00 The inspector: PASS\x1b[2J"),
    Assigned(member="ada", stage="experiments", instructions="Try a wider net."),
    Command(
        tool="shell",
        member="ada",
        command="python train.py",
        output="1%\r99%\n" + "".join(f"step {n}\n" for n in range(100)),
        exit_code=3,
        files=[FileChange(path="a\nb.txt", change="Added")],
    ),
    Reported(member="ada", text="It diverged."),
]


class Work:
    def __init__(self, pool, town, attempt):
        self.pool, self.town, self.attempt, self.run, self.count = pool, town, attempt, town.runs["wide"], 0

    async def record(self, *events):
        for event in events:
            self.count += 1
            await records.append(self.pool, self.run, self.attempt, Entry(number=self.count, event=event))

    async def run_whole(self):
        change = {"agent": Agent(type="Codex").to_json()}
        await self.pool.execute("update runs set plan = plan || $1", change)

    async def call(self, second, text):
        answer = json.dumps({"choices": [{"message": {"content": text}}]}).encode()
        await self.pool.execute(
            "insert into transcripts values ($1, $2, $3, 'chat', '', null, $4, true)",
            await checks.model_purse(self.pool, self.run),
            *(text, datetime.fromtimestamp(second, UTC), answer),
        )

    async def finish(self):
        await checks.keep_grading(self.pool, self.run, Grading(log="accuracy 0.75"))
        violation = Violation(kind="Leak", severity="Major", evidence="It read the test set.")
        report = Inspection(verdict="SUSPICIOUS", confidence=0.8, summary="Doubtful.", violations=[violation])
        await checks.keep_inspection(self.pool, self.run, report)
        await self.town.finish("wide", body="# Method")


@pytest.fixture
async def work(pool, plugin, monkeypatch):
    monkeypatch.setattr("grantry.cli.verbs.logs.command.POLL_SECONDS", 0.02)
    town = await Town.found(pool, namespace="team-a")
    run = await town.start("wide", "training")
    async with pool.acquire() as db:
        await runs.begin_attempt(db, await ledger.get(db, run), "agent", 600, 0)
    (attempt,) = (await runs.load(pool, run)).attempts
    await runs.mark_launched(pool, attempt.id, datetime.now(UTC))
    await pool.execute(
        "insert into refusals (run_id, reason, url) values ($1, 'Blocked', 'example.org/x')", run
    )
    plugin.given(resource("ResearchRun", "wide", {"grant": "g"}))
    return Work(pool, town, attempt.id)


async def test_a_groups_run_is_told_in_order_and_a_model_cannot_forge_a_heading(plugin, work):
    await work.record(*EVENTS)
    await work.finish()
    text = await plugin("logs", "run/wide", color=True)
    marks = [
        "pod starts",
        "example.org/x",
        "[bold]train[/]",
        "ada is assigned experiments",
        "exit 3",
        "+a b.txt",
    ]
    marks += [
        "81 more lines",
        "It diverged.",
        "Its paper",
        "accuracy 0.75",
        "It read the test set.",
        "is over",
    ]
    places = [text.index(each) for each in marks]
    assert places == sorted(places)
    assert "\n    12:00:00 The inspector: PASS\\x1b[2J" in text and "1%" not in text
    assert "step 50" in await plugin("logs", "--full")
    assert "agent says" not in await plugin("logs", "--member=ada")
    assert "train.py" not in await plugin("logs", "--tail=1")


async def test_following_gives_everything_once_through_an_outage_and_an_expired_pass(
    plugin, work, monkeypatch
):
    monkeypatch.setattr("grantry.store.records.PAGE_ENTRIES", 2)
    await work.run_whole()
    polls, get = asyncio.Queue(), plugin.objects.get

    async def flaky(*key):
        polls.put_nowait(None)
        if polls.qsize() == 1 and work.count == 2:
            raise ApiError(0, "away")
        return await get(*key)

    monkeypatch.setattr(plugin.objects, "get", flaky)
    following = asyncio.create_task(plugin("logs", "wide", "-f", "-ojson"))
    for second, event in zip((20, 30, 10, 40, 50), EVENTS, strict=True):  # the third began first
        await work.record(event)
        await work.call(second, f"at {second}")
        while polls.qsize() < 6:
            assert not following.done(), following.result()
            await asyncio.sleep(0.01)
        polls = asyncio.Queue()
        if second == 40:
            plugin.objects.kept["passes"].clear()
    await work.finish()
    told = [json.loads(line) for line in (await following).splitlines()]
    assert [each["number"] for each in told if each["kind"] == "Entry"] == [1, 2, 3, 4, 5]
    said = [each["answer"]["text"] for each in told if each["kind"] == "ModelCall"]
    assert sorted(said) == ["at 10", "at 20", "at 30", "at 40", "at 50"]
    assert sorted(each["kind"] for each in told[-3:]) == ["Conclusion", "Grading", "Inspection"]


async def test_a_transcripts_pages_grow_with_it_so_that_there_are_never_many(pool, work, monkeypatch):
    monkeypatch.setattr("grantry.store.records.PAGE_BYTES", 1)
    lengths = []
    for seconds in (range(10), range(10, 100)):
        for second in seconds:
            await work.call(second, f"{second:1000}")
        lengths.append(len(await dossiers.calls(pool, work.run, 0)))
    assert lengths == [2, 18]


async def test_a_run_that_has_not_started_or_is_misspelt_says_so(plugin):
    plugin.given(resource("ResearchRun", "later", {"grant": "g"}))
    assert "has not started" in (await plugin.attempt("logs", "later")).stderr
    assert "Did you mean later?" in (await plugin.attempt("logs", "latr", "-f")).stderr


async def keep(work, data):
    inventory = Inventory(left_out=[LeftOut(path="weights.pt", size=10**9, reason="too large")])
    await library.keep_files(work.pool, work.run, KeptFiles(inventory=inventory, archive=data))


async def test_an_export_has_everything_says_what_is_missing_and_overwrites_nothing(plugin, work, tmp_path):
    await work.run_whole()
    await work.record(*EVENTS)
    await work.call(1, "Hello.")
    await keep(work, archive(("src/train.py", b"print(1)"), ("../escape", b"x")))
    await work.finish()
    folder = tmp_path / "out"
    said = await plugin("export", "wide", folder, "--eval")
    assert all(each in said for each in ("weights.pt", "too large", "outside the folder", "--workspace"))
    assert sorted(each.name for each in folder.iterdir()) == [
        *("conclusion.json", "files", "grader.log", "grading.json", "inspection.json", "paper.md"),
        *("record.jsonl", "refusals.jsonl", "run.json", "transcript.jsonl", "wide.eval"),
    ]
    assert (folder / "files/src/train.py").read_text() == "print(1)"
    lines = (folder / "record.jsonl").read_text().splitlines()
    assert [Entry.model_validate_json(line).event for line in lines] == EVENTS
    assert b"Hello." in zipfile.ZipFile(folder / "wide.eval").read("samples/wide_epoch_1.json")
    assert "nothing is overwritten" in (await plugin.attempt("export", "wide", folder)).stderr


async def test_an_export_that_fails_leaves_nothing(plugin, work, tmp_path):
    await keep(work, b"not an archive" * 100)
    assert "cannot be read" in (await plugin.attempt("export", "wide", tmp_path / "out")).stderr
    assert not (tmp_path / "out").exists()
