import html

import pytest

from grantry.money.amounts import micros
from grantry.protocol.record import Command, Entry
from grantry.store import grants, ledger, records, runs
from tests.support import launches
from tests.support.browser import browsing
from tests.support.city import call, city, grant, resource
from tests.support.history import START, hold, spend
from tests.support.library import NORMALIZED, Town

MARKUP = '"></title></svg></pre><script>alert(1)</script><img src=x.png onerror=alert(2)>{{ 7*7 }}&amp;'


@pytest.fixture
async def town(pool, plugin):
    plugin.given(city())
    return await Town.found(pool, "harbour")


async def page_of(plugin, *arguments):
    return await plugin("report", "--file=-", *arguments)


async def benchmark(town, plugin, values, *, metric="accuracy", hint=False):
    """A mayor's grant on a task, with a run for each value. The first run is not cleared."""
    snapshot = launches.snapshot()
    snapshot.task.subtasks[0].metrics[0].name = metric
    async with ledger.locked(town.pool, town.id) as db:
        grant_id = await grants.open_grant(db, town.id, "bench", 10**9, snapshot, published=True)
        for seed in range(len(values)):
            name = f"bench-{seed}"
            town.runs[name] = await runs.open_run(db, grant_id, name, launches.plan(show_hint=hint))
            await spend(db, town.runs[name], "model", 7, START)
    plugin.given(grant("bench", task="pebbles", experiment="mine"))
    for seed, value in enumerate(values):
        metrics = [{"subtask": "sorting", "name": metric, "value": value}]
        result = {"normalized": NORMALIZED, "completion": 1, "improved": True, "metrics": metrics}
        status = {"phase": "Completed", "cleared": seed > 0, "result": result, "spent": {"total": 0.000007}}
        run = resource("ResearchRun", f"bench-{seed}", {"grant": "bench", "seed": seed})
        plugin.given(run | {"status": status})


async def test_every_sum_is_the_ledgers(plugin, pool, town):
    for number in range(10):
        await hold(town, f"call-{number}", 12, 2, day=100 * number)
    await benchmark(town, plugin, [0.6])
    await Town.found(pool, "harbour", "team-b")
    report, books = await plugin.json("report"), await plugin.json("ledger")

    balance, spending = report["balance"], report["spending"]
    assert balance == {
        "limit": books["pool"],
        "spent": books["spent"],
        "reserved": books["reserved"],
        "unclaimed": books["available"],
        "faults": 0,
    }
    divisions = [
        spending["byPurpose"].values(),
        [amount for each in spending["intervals"] for amount in each["spent"].values()],
        *(
            [each["rest"], *(s["amount"] for s in each["shares"])]
            for each in map(spending.get, ("byLab", "byAccount"))
        ),
    ]
    assert [sum(map(micros, amounts)) for amounts in divisions] == [micros(books["spent"])] * 4
    assert spending["byPurpose"]["deliberation"] == 0.12012 and spending["byAccount"]["others"] == 3
    spent = {each["name"]: each["spent"] for each in books["accounts"] if each["kind"] == "call"}
    assert {each["name"]: each["spent"] for each in report["calls"]} == spent
    assert "Of 10 calls, the newest 5 are ranked" in await page_of(plugin)

    plugin.given(call("call-3"))
    alone = await plugin.json("report", "--call=call-3")
    assert alone["balance"]["spent"] == spent["call-3"] and not alone["trials"]
    assert sum(map(micros, alone["spending"]["byPurpose"].values())) == micros(spent["call-3"])
    assert (alone["totals"]["proposed"], alone["totals"]["funded"], alone["totals"]["running"]) == (12, 2, 2)


async def test_a_ledger_that_does_not_balance_is_on_top_and_fails(plugin, pool, town):
    await hold(town, "thrift", 2, 1)
    await pool.execute("update accounts set spent = spent + 1 where name = 'model'")
    result = await plugin.attempt("report", "--file=-")
    assert result.exit_code == 1 and "does not balance" in result.stderr
    assert "Do not rely on these sums" in result.stdout.partition("<nav>")[0]


async def test_a_long_ranking_keeps_the_funding_line_and_counts_what_it_skips(plugin, town):
    await hold(town, "thrift", 70, 22, declined=8)
    report, page = await plugin.json("report"), await page_of(plugin)
    (ranking,) = report["rankings"]
    outcomes = {each["rank"]: each["outcome"] for each in ranking["places"]}
    assert list(outcomes) == [*range(1, 11), *range(18, 28)]
    assert (ranking["line"], outcomes[22], outcomes[23]) == (22, "Funded", "OutOfBudget")
    assert (sum(ranking["allBands"]), sum(ranking["fundedBands"])) == (70, 22)
    assert [(each["reviews"], sum(each["bands"])) for each in report["judges"]] == [(70, 70)] * 3
    page = page.partition('class="ranking"')[2]
    order = [page.index(text) for text in (">7 more<", 'dim">22<', "Funding line", 'dim">23<', ">43 more<")]
    assert order == sorted(order) and "8 investigators declined, among them" in page


async def test_a_dispute_comes_first_with_both_sides(plugin, town):
    await town.paper("claim", "authors", evidence=[{"claim": "Final loss", "value": 0.125, "command": 1}])
    await town.paper("yes", "friends", verifies="claim", verification="Confirmed")
    await town.paper("no", "foes", verifies="claim", verification="Refuted")
    for number in range(23):
        await town.paper(f"later-{number}", "authors")
    page = await page_of(plugin)
    first = page.split('<article class="paper"')[1]
    assert all(text in first for text in ("Disputed", "Final loss", "0.125", "Confirmed", "Refuted", "foes"))
    assert "Labs disagree about 1 paper." in page and "Of 26 papers, 24 are here" in page


async def test_nothing_withheld_is_in_the_page_or_its_data(plugin, town):
    def repeats(secret):
        evidence = [{"claim": secret, "value": 1, "command": 1}]
        return {"abstract": secret, "body": secret, "evidence": evidence}

    await benchmark(town, plugin, [0.6, 0.7], hint=True)
    await town.finish("bench-1", title="secret-hint", **repeats("secret-hint"))
    await town.paper(
        "thief", "spies", cleared=False, title="0.987654", **repeats("The reference is 0.987654.")
    )
    await town.paper("honest", "authors", **repeats("Fit to print."))
    await town.paper("checker", "skeptics", verifies="honest", title="secret-hint", abstract="secret-hint")
    await town.pool.execute(
        """update runs set plan = plan || '{"showHint": true}' where account_id = $1""", town.runs["checker"]
    )
    await town.pool.execute("""update runs set inspection = '{"summary": "example.com/secret-paper"}'""")
    for text in (await page_of(plugin), await plugin("report", "-o", "json")):
        assert "Fit to print." in text and "bench-1" in text and "thief" in text
        assert [each for each in ("secret", "0.9876", str(NORMALIZED)[:6]) if each in text] == []


async def test_a_city_of_benchmarks_shows_its_tasks_own_metrics(plugin, town):
    await benchmark(town, plugin, [0.9, 0.6, 0.75])
    plugin.given(grant("elsewhere", task="pebbles", city="other"))
    (trial,) = (await plugin.json("report"))["trials"]
    (row,) = (await plugin.json("scores", "mine"))["standings"][0]["tasks"]
    assert trial["summaries"][0]["mean"] == row["metrics"][0]["mean"] == pytest.approx(0.45)
    page = await page_of(plugin)
    assert (page.count("<circle"), page.count(' hollow"')) == (6, 2)
    assert "mine averages <b>0.45</b> in 3 runs" in page
    assert "Calls and rankings" not in page and "The judges" not in page


async def test_an_empty_city_and_wrong_names(plugin, pool, town, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert await plugin("report") == "Wrote harbour-report.html.\n"
    assert "No call has opened" in (tmp_path / "harbour-report.html").read_text()
    await hold(await Town.found(pool, "other"), "theirs", 1, 0)
    plugin.given(call("theirs"))
    for words, message in {
        ("harbor",): "no city harbor",
        ("a?b",): "cannot be a name",
        ("harbour", "--call=theirs"): "has opened no call theirs",
        ("--file=missing/report.html",): "No such file",
        ("--file=data.json", "-ojson"): "redirect it",
    }.items():
        result = await plugin.attempt("report", *words)
        assert result.exit_code and message in result.stderr


async def test_chromium_shows_markup_as_text_with_no_error_or_request(plugin, pool, town, tmp_path):
    plugin.given(city(direction=MARKUP))
    best, _ = await hold(town, "thrift", 12, 2, text=MARKUP)
    async with pool.acquire() as db:
        await runs.begin_attempt(db, await ledger.get(db, town.runs[best]), "agent", 600, 0)
        (attempt,) = (await runs.load(db, town.runs[best])).attempts
        event = Command(tool="shell", call_id="a", command=MARKUP, exit_code=0)
        await records.append(db, town.runs[best], attempt.id, Entry(number=1, event=event))
    evidence = [{"claim": MARKUP, "value": 1e308, "command": 1}]
    await town.finish(best, title=MARKUP, abstract=MARKUP, body=MARKUP, evidence=evidence)
    await town.paper("check", "skeptics", verifies=best, title="\u202e" + "W" * 190, verification="Refuted")
    await benchmark(town, plugin, [-1e308, 1e308], metric="<i>loss</i>")
    file = tmp_path / "report.html"
    await plugin("report", "--file", file)

    async with browsing(tmp_path) as (page, requests, errors):
        await page.goto(file.as_uri())
        assert await page.locator("script, img, i, [onerror]").count() == 0
        for selector in (
            *(".direction", "#summary .findings a", "blockquote", ".ranking .title", ".declines .title"),
            *(".declines p", "figure.judge p", ".split .title", ".reason", ".paper h3", ".abstract"),
            *(".paper h4 + p", ".evidence th", ".paper code", ".paper pre"),
        ):
            assert MARKUP in await page.locator(selector).first.text_content(), selector
        text = await page.inner_text("body")
        assert "<i>loss</i> against" in text and "\\u202e" in text and "\u202e" not in text
        for width in (1280, 360):
            await page.set_viewport_size({"width": width, "height": 800})
            assert await page.evaluate("document.documentElement.scrollWidth") == width
        assert (requests, errors) == ([file.as_uri()], [])

        # Had the escaping failed, the policy would have stopped it, and this test would have heard.
        file.write_text(html.unescape(file.read_text()))
        await page.reload()
        assert any("Content Security Policy" in each for each in errors)
