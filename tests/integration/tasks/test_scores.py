import csv
import io

import pytest

from grantry.lifecycle.pods import Ending
from grantry.money.tariffs import Tokens
from grantry.protocol.record import Command, Entry, Note, Turn
from grantry.scoring.results import score
from grantry.store import grants, ledger, records, runs
from tests.support import launches
from tests.support.city import grant, resource

EVENTS = [
    Turn(),
    *(Command(tool="shell", call_id="a", command="", exit_code=code) for code in (0, 0, 0, 1, None)),
    Command(tool="job", command="", exit_code=1),
    Note(call_id="b", text="No such tool."),
    Note(text="A reminder."),
]


async def work(pool, grant_id, name, started):
    async with pool.acquire() as db:
        run_id = await runs.open_run(db, grant_id, name, launches.plan())
        await runs.begin_attempt(db, await ledger.get(db, run_id), "agent", 600, 0)
        (attempt,) = (await runs.load(db, run_id)).attempts
        if started:
            for number, event in enumerate(EVENTS, 1):
                await records.append(db, run_id, attempt.id, Entry(number=number, event=event))
            usage = Tokens(input=100, cached=900, output=50)._asdict()
            purse = (await ledger.purses(db, run_id))["model"]
            await ledger.charge(db, purse.id, "model", 5, f"call/{run_id}", {"model": "m", **usage})
        ending = Ending(cause="Exited", seconds=100, setup_seconds=10, reached_main=started)
        await runs.bill(db, run_id, launches.plan(), attempt, ending)


@pytest.fixture
async def benchmark(pool, plugin):
    snapshot = launches.snapshot()
    result = score(snapshot.task.subtasks, {}).to_json() | {
        "normalized": 0.9,
        "completion": 1,
        "improved": True,
    }
    statuses = [
        {"phase": "Completed", "cleared": True, "result": result, "spent": {"model": 0.3, "total": 0.9}},
        {"phase": "Completed", "cleared": False, "result": result, "verdict": "SUSPICIOUS"},
        {"phase": "Failed", "stopReason": "TaskFault"},
        {"phase": "Failed", "stopReason": "PlatformFault"},
    ]
    for namespace in ("team-a", "team-b"):
        async with pool.acquire() as db:
            city_id = await ledger.insert(db, None, namespace, "city", "harbour", 10**15)
            grant_id = await grants.open_grant(db, city_id, "g", 10**12, snapshot, published=True)
        for seed in range(len(statuses)):
            await work(pool, grant_id, f"g-{seed}", started=namespace == "team-a" and seed < 3)
    plugin.given(
        grant("g", task="pebbles", experiment="mine"),
        grant("open-ended"),
        *(
            resource("ResearchRun", f"g-{seed}", {"grant": "g", "seed": seed}) | {"status": status}
            for seed, status in enumerate(statuses)
        ),
    )


async def test_the_board_joins_the_runs_with_their_own_namespaces_ledger_and_records(plugin, benchmark):
    (standing,) = (await plugin.json("scores"))["standings"]
    (row,) = standing["tasks"]
    expected = {"runs": 3, "normalized": 0.3, "raw": 0.6, "best": 0.9, "toolSuccess": 0.5, "cost": 0.3}
    expected |= {"inputTokens": 1000, "outputTokens": 50, "seconds": 90}
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert row["metrics"][0]["reference"] == launches.snapshot().task.subtasks[0].metrics[0].reference


async def test_the_text_and_the_csv_show_the_same(plugin, benchmark):
    text = await plugin("scores", "mine")
    counted, _, apart = text.partition("Not counted")
    assert "pebbles 3 0.3000 0.5196 0.6000 0.9000 33.3% 1/3 33.3% 50.0%" in " ".join(text.split())
    assert "0.9000  SUSPICIOUS" in counted and "Failed: TaskFault" in counted and "PlatformFault" in apart
    (row,) = csv.DictReader(io.StringIO(await plugin("scores", "-o", "csv")))
    assert (row["experiment"], row["best"]) == ("mine", "0.9")
    assert "There are: mine." in (await plugin.attempt("scores", "yours")).stderr
