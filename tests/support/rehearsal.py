"""The rehearsal model on this machine's loopback, with the real client in front of it."""

import pytest
from aiohttp.test_utils import TestServer
from openai import AsyncOpenAI

from hack.rehearsal.server import create_app


@pytest.fixture
async def rehearsal():
    async with (
        TestServer(create_app()) as server,
        AsyncOpenAI(base_url=str(server.make_url("/v1")), api_key="none", max_retries=0) as client,
    ):
        yield client
