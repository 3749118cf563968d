"""What a run can learn through the gateway, with the gateway's own database role."""

from contextlib import AsyncExitStack

import pytest
from aiohttp.test_utils import TestClient, TestServer

from grantry.api.proposal import Answer
from grantry.api.settings import Settings
from grantry.gateway.app import create_app
from grantry.protocol.doors import token_digest
from grantry.protocol.library import CODE_PATH, KEPT_FILES_PATH, PAPER_PATH, SEARCH_PATH, Inventory, KeptFiles
from grantry.store import ledger, library, publishing
from grantry.store.database import connect
from grantry.store.schema import GATEWAY_ROLE
from tests.support.library import NORMALIZED, Town


class Doors:
    def __init__(self, town, client):
        self.town, self.client = town, client

    async def start(self, run, lab, **work):
        run_id = await self.town.start(run, lab, **work)
        purse = (await ledger.purses(self.town.pool, run_id))["model"].id
        await self.town.pool.executemany(
            "insert into tokens (digest, scope, purse_id, run_id) values ($1, $2, $3, $4)",
            [(token_digest(f"{run}/{scope}"), scope, purse, run_id) for scope in ("sandbox", "grader")],
        )

    async def get(self, run, path, scope="sandbox", **query):
        reply = await self.client.get(path, params=query, headers={"x-api-key": f"{run}/{scope}"})
        return reply.status, await reply.read()

    async def keep(self, run, archive, scope="grader"):
        body = KeptFiles(inventory=Inventory(), archive=archive).model_dump_json()
        reply = await self.client.post(KEPT_FILES_PATH, data=body, headers={"x-api-key": f"{run}/{scope}"})
        return reply.status

    async def everything(self, run, lab, name):
        """Every way to ask about `name`, and about the published paper `open`."""
        papers = [path.format(name=each) for path in (PAPER_PATH, CODE_PATH) for each in (name, "open")]
        answers = {"": (lab, Answer(title="t", cites=[name])), "v": (lab, Answer(title="t", verifies=name))}
        return [
            *[await self.get(run, path) for path in papers],
            *[await self.get(run, SEARCH_PATH, q=words) for words in ("", name, "pebbles sand")],
            await library.check_citations(self.town.pool, self.town.id, answers),
            await library.invented_citations(self.town.pool, self.town.runs[run], [name]),
        ]


@pytest.fixture
async def doors(town, database):
    async with AsyncExitStack() as stack:
        pool = await connect(database.url(GATEWAY_ROLE))
        stack.callback(pool.terminate)
        yield Doors(
            town, await stack.enter_async_context(TestClient(TestServer(create_app(Settings(), pool))))
        )


async def test_another_labs_unpublished_result_changes_no_answer_until_it_is_published(town, doors):
    await town.paper("open", "north", title="Pebbles")
    await town.paper("other", "north", title="Sand")
    await doors.start("reader", "north")
    await doors.start("colleague", "south")
    before = await doors.everything("reader", "north", "secret")

    town.at_once = False
    await doors.start("secret", "south", verifies="open")
    assert await doors.keep("secret", b"\x1f\x8b\xff code") == 204
    await town.finish("secret", title="Secret sand", cites=["open"], verification="Refuted")
    assert await doors.everything("reader", "north", "secret") == before
    assert await doors.get("colleague", CODE_PATH.format(name="secret")) == (200, b"\x1f\x8b\xff code")

    assert await publishing.publish(town.pool, town.id) == ["secret"]
    after = await doors.everything("reader", "north", "secret")
    assert [one == other for one, other in zip(before, after, strict=True)].count(True) == 1  # open's code
    assert b'"standing":"Refuted"' in after[1][1] and str(NORMALIZED) not in str(after)

    await town.decide("secret", False)
    assert (await doors.everything("reader", "north", "secret"))[:-1] == before[:-1]


async def test_a_call_publishes_what_it_cites_with_the_checks_of_it(town):
    await town.paper("claim", "north")
    town.at_once = False
    await town.paper("yes", "south", verifies="claim", verification="Confirmed")
    await town.paper("no", "west", verifies="claim", verification="Refuted")
    await town.paper("aside", "west")
    assert (await town.read("claim")).standing == "Unverified"
    settling = await town.call(["claim"])
    assert (await town.read("claim")).standing == "Disputed"
    assert [each.name for each in await library.unpublished(town.pool, town.id, 9)] == ["aside"]
    await town.paper("last", "east", call=settling, verifies="claim", verification="Confirmed")
    await publishing.publish(town.pool, town.id, ["last"])
    assert (await town.read("claim")).standing == "Confirmed"


async def test_benchmarks_and_other_cities_are_kept_apart(town, doors):
    await town.paper("open", "north")
    await town.paper("hinted", None)
    await (await Town.found(town.pool, "lemuria")).paper("abroad", "north")
    await doors.start("benchmark", None)
    await doors.start("explorer", None, task=False)
    assert await publishing.publish(town.pool, town.id) == []

    for path in (SEARCH_PATH, PAPER_PATH.format(name="open"), CODE_PATH.format(name="open")):
        assert (await doors.get("benchmark", path))[0] == 403
    statuses = {"open": 200, "hinted": 404, "abroad": 404, "%00": 404}
    for name, status in statuses.items():
        assert (await doors.get("explorer", PAPER_PATH.format(name=name)))[0] == status
    await town.call(["hinted"])
    assert (await doors.get("explorer", PAPER_PATH.format(name="hinted")))[0] == 200


async def test_only_the_grader_keeps_files_and_bad_queries_are_explained(town, doors):
    await doors.start("run", "north")
    assert await doors.keep("run", b"forged", "sandbox") == 403
    assert (await doors.keep("run", b"first"), await doors.keep("run", b"second")) == (204, 204)
    assert (await doors.get("run", SEARCH_PATH, "grader"))[0] == 403
    assert b"limit" in (await doors.get("run", SEARCH_PATH, limit="0"))[1]
    assert b"2000 characters" in (await doors.get("run", SEARCH_PATH, q="x" * 2001))[1]
    await town.finish("run")
    assert await library.code(town.pool, town.mayor, "run") == b"first"
