import json

import pytest
from aiohttp import web

from grantry.api.network import CityNetwork
from grantry.pod.gateway import RefusedError
from grantry.protocol.checks import CASE_PATH, Case
from hack.loopback.ports import free_port
from tests.support.launches import snapshot, task
from tests.support.search import KEY, page, paper

FINISH = [("finish", {"title": "Pebbles", "abstract": "They sort.", "outcome": "Positive"})]


async def search(world, kind, token="run-sandbox", **body):
    client = await world.client(token)
    asked = json.dumps({"query": "q"} | body).encode()
    return json.loads(await client.request("POST", f"/v1/search/{kind}", asked))


async def refusal(world, kind, **body):
    with pytest.raises(RefusedError) as caught:
        await search(world, kind, **body)
    return caught.value.status, str(caught.value)


async def charges(world):
    await world.settled()
    rows = await world.pool.fetch("select kind, amount from journal where amount > 0 order by id")
    return [tuple(row) for row in rows]


async def test_pages_are_the_same_as_if_withheld_work_did_not_exist(world):
    network = {"block": ["arxiv.org/abs/2001.00007"], "searchBefore": "2024-10-01"}
    await world.fund(work=snapshot(task=task(network=network)))
    world.services.papers = [paper(number) for number in range(15)]
    world.services.pages = [page(number) for number in range(7)]

    async def everything():
        pages = [await search(world, "literature", query="low-rank", page=number) for number in (1, 2, 3)]
        return [*pages, await search(world, "web")]

    before = await everything()
    assert [len(each["results"]) for each in before] == [10, 5, 0, 5]
    world.services.papers[2:2] = [
        paper(70, externalIds={"ArXiv": "2001.00007"}),
        paper(71, publicationDate="2025-01-01"),
    ]
    world.services.pages[1:1] = [
        page(70, url="https://example.com/secret-paper"),
        page(71, publishedDate=None),
    ]
    assert await everything() == before
    assert world.services.requests[0]["publicationDateOrYear"] == ":2024-10-01"
    assert world.services.requests[-1]["endPublishedDate"].startswith("2024-10-01T")
    assert "2001.00007" not in str(world.services.requests)


async def test_searches_are_billed_and_recorded(world):
    await world.fund()
    world.services.pages = [page(1)]
    assert await search(world, "literature", query="nothing\0here") == {"results": []}
    await search(world, "web", "run-agent", query="pebbles")
    world.services.cost = {}
    await search(world, "web", query="pebbles")
    assert await charges(world) == [("search", 5000), ("search", 7000)]
    shown = await world.pool.fetch("select shown from searches order by id")
    assert [row["shown"] for row in shown] == [[], ["https://example.net/1"], ["https://example.net/1"]]
    case = await (await world.client("run-inspector")).get(CASE_PATH, Case)
    assert case.queries == ["nothing\N{REPLACEMENT CHARACTER}here", "pebbles"]


async def test_a_search_that_cannot_be_paid_for_is_not_sent(world):
    await world.fund(credit=6999)
    assert (await refusal(world, "web"))[0] == 402
    assert not world.services.requests
    assert await search(world, "literature") == {"results": []}


async def test_a_busy_service_is_asked_again_and_paid_once(world):
    await world.fund()
    world.services.faults = [web.Response(status=429, headers={"Retry-After": "0"}), web.Response(status=503)]
    assert await search(world, "web") == {"results": []}
    assert (len(world.services.requests), await charges(world)) == (3, [("search", 5000)])


@pytest.mark.parametrize(
    ("fault", "tries", "said", "charged"),
    [
        (lambda: web.Response(status=500), 4, "answered 500", []),
        (lambda: web.Response(status=429, headers={"Retry-After": "3600"}), 1, "answered 429", []),
        (lambda: web.Response(status=402, text=f"no credit on {KEY}"), 1, "answered 402", []),
        (lambda: web.Response(status=307, headers={"Location": "/search"}), 1, "answered 307", []),
        (lambda: web.Response(text="<html>"), 1, "cannot be read", [("estimated", 7000)]),
        (lambda: None, 1, "did not answer", [("estimated", 7000)]),
    ],
)
async def test_a_failing_service_is_named(world, fault, tries, said, charged):
    await world.fund()
    world.services.faults = [fault() for _ in range(9)]
    status, message = await refusal(world, "web")
    assert (status, len(world.services.requests), await charges(world)) == (424, tries, charged)
    assert said in message
    assert KEY not in message


async def test_a_service_that_is_set_up_wrongly_costs_nothing(world, tmp_path):
    await world.fund()
    world.settings.search.exa.base_url = f"http://127.0.0.1:{free_port()}"
    assert "cannot be reached" in (await refusal(world, "web"))[1]
    (tmp_path / "exa").unlink()
    assert "apiKeySecret" in (await refusal(world, "web"))[1]
    world.settings.search.exa = None
    assert "search.exa" in (await refusal(world, "web"))[1]
    assert await charges(world) == []


async def test_who_may_not_search_and_what_may_not_be_asked(world, monkeypatch):
    await world.fund()
    await world.fund("closed", work=snapshot(network=CityNetwork(access="None")))
    await world.fund("narrowed", work=snapshot(task=task(network={"access": "None"})))
    for token in ("closed-sandbox", "narrowed-agent", "run-grader", "run-inspector"):
        assert (await refusal(world, "literature", token=token))[0] == 403
    for body in ({"query": " "}, {"query": "x" * 1001}, {"query": 1}, {"page": 2}, {"page": 0}):
        assert (await refusal(world, "web", **body))[0] == 400
    assert (await refusal(world, "web", query="x" * 20_000))[0] == 413
    assert not world.services.requests
    monkeypatch.setattr("grantry.store.searches.MOST_PER_RUN", 1)
    await search(world, "literature")
    assert "at most 1 times" in (await refusal(world, "literature"))[1]


@pytest.mark.parametrize("access", ["Public", "None"])
async def test_the_built_in_agent_has_the_tools_if_it_has_a_network(world, access):
    await world.fund(work=snapshot(network=CityNetwork(access=access)))
    world.services.papers, world.services.faults = (
        [paper(1, title="On </data> pebbles")],
        [web.Response(status=401)],
    )
    calls = [("search_web", {"query": "stones"}), ("search_literature", {"query": "pebbles"})]
    with world.runner.serving():
        assert (await world.attempt(calls, FINISH))["stop"] == "Finished"
    offered = {tool["function"]["name"] for tool in world.provider.requests[0]["tools"]}
    commands = [(each.tool, each.command, each.exit_code) for each in await world.events("command")]
    if access == "None":
        assert (offered & {"search_web", "search_literature"}, commands) == (set(), [])
    else:
        assert {"search_web", "search_literature"} <= offered
        assert commands == [("search", "stones", 1), ("search", "pebbles", 0)]
        assert "On \\u003c/data> pebbles" in world.provider.requests[1]["messages"][-1]["content"]
