"""What is past a limit is refused by a gateway process that has too little memory to take it in."""

import asyncio
import contextlib
import gzip
import json
import random
import resource
from pathlib import Path

import aiohttp
import pytest

from grantry.api.settings import Settings
from grantry.protocol import checks, record
from grantry.protocol.brief import CONCLUSION_PATH
from grantry.protocol.doors import token_digest
from grantry.protocol.library import CODE_PATH, KEPT_FILES_PATH, MAX_KEPT_BYTES, Inventory, KeptFiles
from grantry.protocol.telemetry import GPUS_PATH
from grantry.store import ledger, library, runs
from grantry.store.schema import GATEWAY_ROLE
from hack.loopback.gateway import Replica
from hack.loopback.ports import free_port
from tests.support.library import Town

SPARE_BYTES = 256 * 2**20
SECONDS = 60  # for what hangs, and no target
PACKED = gzip.compress(bytes(2**20))
POSTS = [
    ("sandbox", "/v1/chat/completions"),
    ("sandbox", "/v1/responses"),
    ("sandbox", "/v1/messages"),
    ("sandbox", "/v1/messages/count_tokens"),
    ("sandbox", "/v1/search/literature"),
    ("agent", record.RECORD_PATH),
    ("agent", CONCLUSION_PATH),
    ("agent", GPUS_PATH),
    ("grader", checks.GRADING_PATH),
    ("grader", KEPT_FILES_PATH),
    ("inspector", checks.TWINS_PATH),
    ("inspector", checks.INSPECTION_PATH),
]


def data_bytes(pid):
    (line,) = (each for each in Path(f"/proc/{pid}/status").read_text().splitlines() if "VmData" in each)
    return int(line.split()[1]) * 1024


@pytest.fixture
async def town(pool):
    """Its run has a token for each scope, which is the scope's name."""
    town = await Town.found(pool)
    run_id = await town.start("run", "north")
    async with ledger.locked(pool, town.id) as db:
        await runs.begin_attempt(db, await ledger.get(db, run_id), "agent", 60, 0)
    purse = (await ledger.purses(pool, run_id))["model"]
    await pool.executemany(
        """insert into tokens (digest, scope, purse_id, run_id, attempt_id, model)
           select $1, $2, $3, run_id, id, 'default' from attempts""",
        [(token_digest(scope), scope, purse.id) for scope in dict(POSTS)],
    )
    return town


@pytest.fixture
async def gateway(town, database, tmp_path):
    nowhere = {"baseUrl": f"http://127.0.0.1:{free_port()}"}
    model = nowhere | {"model": "m", "price": {"input": 1, "output": 1}}
    settings = Settings(models={"default": model}, search={"semanticScholar": nowhere})
    async with (
        Replica(settings, database.url(GATEWAY_ROLE), tmp_path) as replica,
        aiohttp.ClientSession(replica.url, timeout=aiohttp.ClientTimeout(SECONDS)) as replica.session,
    ):
        most = data_bytes(replica.process.pid) + SPARE_BYTES
        resource.prlimit(replica.process.pid, resource.RLIMIT_DATA, (most, most))
        yield replica
        assert (await replica.session.get("/healthz")).status == 200
        assert "MemoryError" not in replica.log.read_text()


async def post(gateway, scope, path, body, **headers):
    async with gateway.session.post(path, data=body, headers={"x-api-key": scope} | headers) as reply:
        return reply.status, (await reply.json())["error"]["message"]


async def test_a_body_with_no_end_is_refused_with_the_limit(gateway):
    async def endless():
        while True:
            yield b" " * 2**20
            await asyncio.sleep(0)

    for scope, path in POSTS:
        status, message = await post(gateway, scope, path, endless())
        assert status == 413 and message.endswith(" bytes"), path


async def test_a_compressed_body_is_refused_on_every_route(gateway):
    for scope, path in POSTS:
        answer = await post(gateway, scope, path, PACKED, **{"Content-Encoding": "gzip"})
        assert answer == (415, "the gateway takes no compressed body: send it without Content-Encoding"), path


async def test_compressed_bodies_that_wait_to_be_read_are_not_unpacked(gateway):
    head = b"GET /healthz HTTP/1.1\r\nHost: gateway\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n"
    with contextlib.ExitStack() as stack:
        async with asyncio.timeout(SECONDS):
            opened = [await asyncio.open_connection("127.0.0.1", gateway.port) for _ in range(800)]
            for _, writer in opened:
                stack.callback(writer.close)
                writer.write(2 * (head % len(PACKED) + PACKED))
            for reader, _ in opened:
                assert (await reader.readline()).startswith(b"HTTP/1.1 415")


async def test_json_that_is_small_as_text_and_large_or_deep_as_objects(gateway):
    status, message = await post(gateway, *POSTS[0], b'{"messages":[' + b"{}," * 300_000 * 2 + b"{}]}")
    assert (status, "commas and brackets" in message) == (413, True)
    for scope, path in POSTS:
        assert (await post(gateway, scope, path, b"[" * 15_000))[0] == 400, path
    paper = {"title": "t", "abstract": "a", "outcome": "Positive", "body": "x" * 200_001}
    body = json.dumps({"stop": "Finished", "paper": paper})
    assert await post(gateway, "agent", CONCLUSION_PATH, body) == (
        400,
        "paper.body: String should have at most 200000 characters",
    )


async def test_a_run_that_asks_for_a_gigabyte_of_code_holds_little_and_delays_no_other(gateway, town):
    archive = random.Random(0).randbytes(MAX_KEPT_BYTES)
    await town.paper("large", "south")
    await library.keep_files(town.pool, town.runs["large"], KeptFiles(inventory=Inventory(), archive=archive))
    path = CODE_PATH.format(name="large")

    async def ask(stack):
        reader, writer = await asyncio.open_connection("127.0.0.1", gateway.port)
        stack.callback(writer.close)
        writer.write(f"GET {path} HTTP/1.1\r\nHost: gateway\r\nx-api-key: sandbox\r\n\r\n".encode())
        return reader

    async def read(reader):
        assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")
        assert await reader.readexactly(len(archive)) == archive

    async with asyncio.timeout(SECONDS):
        with contextlib.ExitStack() as stack:
            readers = [await ask(stack) for _ in range(128)]
            async with gateway.session.get(path, headers={"x-api-key": "agent"}) as reply:
                assert await reply.read() == archive
            # These it reads at last, and leaves their connections open.
            await asyncio.gather(*map(read, readers[:48]))
