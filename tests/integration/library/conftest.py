import pytest

from tests.support.library import Town


@pytest.fixture
async def town(pool):
    return await Town.found(pool)
