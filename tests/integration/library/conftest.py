import pytest

from tests.support.library import Town
from tests.support.plugin import plugin

__all__ = ["plugin"]


@pytest.fixture
async def town(pool):
    return await Town.found(pool)
