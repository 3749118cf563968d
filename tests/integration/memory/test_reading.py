"""What an investigator reads before it decides."""

import asyncio

import pytest
from aiohttp import web

from grantry.api.call import Call
from grantry.api.network import CityNetwork
from grantry.controller import city_errands
from grantry.controller.deliberator import Payer
from grantry.controller.invitations import Invitations
from grantry.controller.queue import Key
from grantry.deliberation.questions import Announcement
from grantry.society.memory import ENTRIES_SHOWN, PAPERS_A_LIST
from grantry.store import calls, ledger
from tests.support import city as the
from tests.support.launches import snapshot, task
from tests.support.search import paper

RICH = 10**6
PEOPLE = [{"name": "rook", "role": "Skeptic"}, {"name": "tern", "role": "Follower"}]
LABS = the.lab(), the.lab("doubters", PEOPLE, mandate="Quantised pebbles.")
LONG = "Words and more words. " * 180


async def invite(society, work=None, call_id=None, **spec):
    """Asks everyone. Gives the call's account, and each investigator's prompt."""
    world, call_id = society.world, call_id or await society.town.call(spec.get("cites", ()))
    call, account = Call.model_validate(the.call(**spec)), await ledger.get(society.pool, call_id)
    purse = (await ledger.purses(society.pool, call_id))[calls.DELIBERATION]
    async with ledger.locked(society.pool, society.town.id) as db:
        await ledger.resize_purse(db, purse.id, 10**7)
    told = Announcement(None, call.spec.brief, None)
    batch = Invitations(world, call, society.city, account, work or snapshot(), told, 10**7)
    residents = city_errands.residents(world, society.city)
    questions = [batch.question(who, invitee, who.investigator, "") for who, invitee in residents.items()]
    await world.deliberator.put(Payer(Key(city_errands.MEMORY, "", ""), call_id, purse.id, ""), questions)
    await society.until(lambda: not world.deliberator.asking(call_id))
    assert len((await calls.load(society.pool, call_id)).submissions) == len(residents)
    prompts = society.prompts("Response")[-len(residents) :]
    names = [who.investigator for who in residents]
    return call_id, {name: next(each for each in prompts if f'"name": "{name}"' in each) for name in names}


async def test_it_reads_its_own_past_and_what_is_published_or_cited(society):
    society.town.at_once = False
    await society.paper("open", "training/swift", title="Quantised pebbles sort sooner")
    society.apply(the.city(RICH, conferences={"every": "3650d", "request": "1"}), *LABS)
    await society.shows("conferences", "NothingNew")
    await society.paper("secret", "training/swift")
    await society.paper("summoned", "training/swift")
    await society.shows("memory", "UpToDate")

    _, told = await invite(society, cites=["summoned"])
    assert "Result, secret" in told["swift"] and '"name": "secret"' in told["swift"]
    for other in ("rook", "tern"):
        assert "secret" not in told[other] and '"name": "summoned"' in told[other]
        assert '"talk": "Our result is' in told[other] and '"kind": "Notes"' in told[other]
    assert "claims that you could test" in told["rook"] and "claims that you could test" not in told["tern"]


async def test_the_prompt_and_the_queries_stop_growing(society, monkeypatch):
    society.apply(the.city(RICH, memory={"budget": 0}), *LABS)
    await society.shows("memory", "Off")
    counts, fetch = [], type(society.pool).fetch
    for first, last in ((10, 22), (22, 70)):
        await asyncio.gather(
            *(
                society.paper(f"p{number}", ("training/swift", "doubters/rook")[number % 2], abstract=LONG)
                for number in range(first, last)
            )
        )
        queries = []

        def counted(pool, query, *arguments, queries=queries):
            queries += ["papers" in query]
            return fetch(pool, query, *arguments)

        with monkeypatch.context() as patch:
            patch.setattr(type(society.pool), "fetch", counted)
            _, told = await invite(society)
        counts.append(sum(queries))
        assert told["rook"].count('"date"') == ENTRIES_SHOWN
        assert 10 < told["rook"].count('"abstract"') <= 4 * PAPERS_A_LIST + ENTRIES_SHOWN
        assert len(told["rook"]) < 45_000  # the 60 abstracts alone have 240,000 characters
    assert counts[0] == counts[1] > 0


async def test_a_lab_searches_once_a_call_under_the_rules_and_pays(society):
    society.apply(the.city(RICH), *LABS)
    society.services.papers = [
        paper(1, title="An open method"),
        paper(2, title="A secret recipe"),
        paper(3, title="A late one", publicationDate="2025-01-01"),
        paper(4, title="A withheld one", externalIds={"ArXiv": "2001.00007"}),
    ]
    rules = task(network={"block": ["arxiv.org/abs/2001.00007"], "searchBefore": "2024-01-01"})
    work = snapshot(task=rules, network=CityNetwork(access="Public", block=["*secret*recipe*"]))
    await society.shows("memory", "UpToDate")
    call_id, told = await invite(society, work)
    for prompt in told.values():
        assert "An open method" in prompt and not any(
            each in prompt for each in ("recipe", "late one", "withheld")
        )
    assert sorted(each["query"] for each in society.services.requests) == [
        "train fewer steps optimisers",
        "train fewer steps quantised pebbles",
    ]

    _, told = await invite(society, work, call_id)  # as after a restart
    assert len(society.services.requests) == 2 and "An open method" in told["rook"]
    assert await society.pool.fetchval("select sum(amount) from journal where kind = 'search'") == 20_000


@pytest.mark.parametrize(
    ("access", "literature", "searches"), [("None", True, 0), ("Public", False, 0), ("Public", True, 2)]
)
async def test_a_call_goes_on_without_the_literature(society, access, literature, searches):
    society.apply(the.city(RICH, memory={"literature": literature}), *LABS)
    society.services.faults = [web.Response(status=403), web.Response(status=403)]
    await society.shows("memory", "UpToDate")
    _, told = await invite(society, snapshot(network=CityNetwork(access=access)))
    assert len(society.services.requests) == len(society.prompts("LiteratureQuery")) == searches
    assert "From the literature" not in told["rook"]
    assert ("The search of the literature failed" in told["rook"]) == bool(searches)
