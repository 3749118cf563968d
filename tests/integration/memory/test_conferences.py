import asyncio

import pytest

from grantry.money.amounts import micros
from grantry.store import conferences, library
from tests.support import city as the

RICH = 10**6
NEVER = {"every": "3650d"}
PEOPLE = [{"name": "rook", "role": "Skeptic"}, {"name": "tern", "role": "Follower", "riskTolerance": 0}]
LABS = the.lab(), the.lab("doubters", PEOPLE, mandate="Quantised pebbles."), the.visitors()


def city(held, pool=RICH, **spec):
    return the.city(pool, conferences=held, **spec)


@pytest.fixture
def society(society):
    society.town.at_once = False
    return society


async def published(society):
    return {each.name for each in await library.newest(society.pool, society.town.lab(None), 100)}


async def test_a_requested_conference_presents_publishes_and_is_read(society, plugin):
    await society.paper("wide", "training/swift", abstract="Widening halves the loss.")
    await society.paper("bad", "training/swift", cleared=False)
    await society.paper("guest", "visitors/wren")
    society.apply(city(NEVER), *LABS)
    await society.shows("memory", "UpToDate")
    waiting = await society.shows("conferences", "Scheduled")
    assert waiting.message.endswith("wait for it: 2.") and waiting.next_at and not await published(society)

    society.apply(city(NEVER | {"request": "now"}))
    status = await society.shows("conferences", "NothingNew")
    assert (status.held, status.request, status.next_at) == (1, "now", None)
    assert await published(society) == {"wide", "guest"}
    (talk,) = society.prompts("Talk")
    assert "knowledge base" not in talk  # which names the paper that was not cleared
    read = {who: (await society.recall(who)).record[0] for who in ("training/swift", "doubters/rook")}
    assert [sorted(each.papers) for each in read.values()] == [["guest"], ["guest", "wide"]]
    assert "wide" in read["doubters/rook"].text and len(society.prompts("ConferenceNotes")) == 3
    account = next(each for each in await society.errands() if each.name == "harbour/conference-1")
    assert 0 < account.spent == micros(status.spent)

    plugin.given(society.city.to_json() | {"kind": "City"})
    (listed,) = await plugin.json("conference", "list")
    assert (listed["papers"], listed["spent"]) == (2, status.spent)
    assert "Request  Held" in await plugin("conference", "list")
    shown = await plugin("conference", "show")
    assert "Readers: 3" in shown and "Our result is positive. Widening halves" in shown and "bad" not in shown
    assert "no conference 2" in (await plugin.attempt("conference", "show", 2)).stderr

    requests = len(society.requests)
    society.apply(city(NEVER | {"request": "again"}))
    again = await society.shows("conferences", "NothingNew")
    assert (again.held, again.request, again.spent, len(society.requests)) == (
        1,
        "again",
        status.spent,
        requests,
    )


async def test_an_interval_holds_one_only_when_there_is_news(society):
    society.apply(city({"every": "1s"}), *LABS)
    await society.shows("conferences", "NothingNew")
    await society.shows("memory", "UpToDate")
    assert not society.world.queue._timers and not await society.errands()

    await society.paper("wide", "training/swift")
    society.wake()
    await society.until(lambda: society.city.status.conferences.held == 1)
    assert await published(society) == {"wide"}


async def test_a_reader_takes_a_few_papers_nearest_its_mandate(society):
    for number in range(6):
        await society.paper(
            f"p{number}", "visitors/wren", title="Quantised pebbles" if number == 2 else "Sand"
        )
    society.apply(city(NEVER | {"request": "now", "readings": 2}), *LABS)
    await society.shows("conferences", "NothingNew")
    assert (await society.recall("doubters/tern")).record[0].papers == ["p2", "p5"]
    assert len((await society.recall("doubters/rook")).record[0].papers) == 2


async def test_nothing_is_published_while_it_waits_and_a_withdrawn_paper_comes_later(society):
    await society.paper("wide", "training/swift")
    await society.paper("deep", "training/swift")
    asked = NEVER | {"request": "now"}
    society.apply(city(asked, pool=0), *LABS)
    waiting = await society.shows("conferences", "InsufficientCredit")
    assert waiting.in_session and "Conference 1 is presenting" in waiting.message
    assert waiting.message in society.city.message
    assert not await published(society) and not society.requests

    await society.town.decide("deep", False)
    society.start()
    society.apply(city(asked))
    await society.shows("conferences", "NothingNew")
    await society.town.decide("deep", True)
    await society.shows("conferences", "Scheduled")
    assert await published(society) == {"wide"}

    society.apply(city({}))  # with no interval, nothing waits
    await society.shows("conferences", "OnRequest")
    assert await published(society) == {"wide", "deep"}


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ({"models": {"investigator": "rehearsal-malformed"}}, "No talk on wide: after 3 tries"),
        ({"pool": 0}, ""),
    ],
)
async def test_one_with_bad_answers_or_no_budget_still_publishes(society, spec, problem):
    await society.paper("wide", "training/swift")
    society.apply(city(NEVER | {"request": "now", "budget": 0.25 if problem else 0}, **spec), *LABS)
    status = await society.shows("conferences", "NothingNew")
    assert await published(society) == {"wide"}
    assert problem in status.message and ("No notes by doubters/rook" in status.message) == bool(problem)


async def test_an_author_hears_of_a_refutation_only_once_it_is_published(society):
    await society.paper("wide", "training/swift")
    society.apply(city(NEVER | {"request": "1"}), *LABS)
    await society.shows("conferences", "NothingNew")
    await society.paper("check", "doubters/rook", verifies="wide", verification="Refuted")
    await society.shows("memory", "UpToDate")
    assert "Refuted" not in (await society.recall("training/swift")).model_dump_json()

    society.apply(city(NEVER | {"request": "2"}))
    await society.shows("conferences", "NothingNew")
    await society.shows("memory", "UpToDate")
    assert "Standing, wide: wide Refuted" in (await society.recall("training/swift")).knowledge


async def test_the_plugin_reads_every_page(society, plugin, monkeypatch):
    for verb in ("conference", "investigator"):
        monkeypatch.setattr(f"grantry.cli.verbs.{verb}.PAGE", 2)
    for names in ("a", "b", "cdefg"):
        for name in names:
            await society.paper(name, "training/swift")
        await conferences.convene(society.pool, society.town.id, names)
    plugin.given(city(NEVER), *LABS)
    assert [each["papers"] for each in await plugin.json("conference", "list")] == [5, 1, 1]
    presentations = (await plugin.json("conference", "show"))["presentations"]
    assert "".join(each["paper"]["name"] for each in presentations) == "gfedc"
    for asked, given in ((5, 5), (99, 14)):
        record = (await plugin.json("investigator", "training/swift", f"--entries={asked}"))["record"]
        assert len({each["id"] for each in record}) == len(record) == given


async def test_hold_sets_a_request_and_says_what_came_of_it(society, plugin):
    def request():
        return plugin.find("cities", the.CITY)["spec"]["conferences"].get("request")

    plugin.given(city(NEVER))
    assert "has had no conference" in (await plugin.attempt("conference", "show")).stderr
    assert "The request stands" in (await plugin.attempt("conference", "hold", "--timeout=0")).stderr
    first = request()
    holding = asyncio.create_task(plugin("conference", "hold"))
    await society.until(lambda: request() != first)
    society.apply(city({"request": request()}), *LABS)
    await society.shows("conferences", "OnRequest")
    plugin.given(society.city.to_json() | {"kind": "City"})
    assert "no conference was held and nothing was spent" in await holding


async def test_a_request_that_postgresql_cannot_store_as_it_is_is_met_once(society):
    society.apply(city(NEVER | {"request": "now\0"}), *LABS)
    async with asyncio.timeout(10):
        assert (await society.shows("conferences", "NothingNew")).request.startswith("now")
