import asyncio

import pytest

from grantry.store.database import connect
from grantry.store.schema import migrate
from hack.loopback.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def migrated(postgres):
    """Copying a database is quicker than migrating one."""

    async def fill(database):
        pool = await connect(database.url())
        await migrate(pool)
        await pool.close()
        return database

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as loop:
        return loop.run(fill(postgres.create_database()))


@pytest.fixture
def database(postgres, migrated):
    """A new database with today's schema."""
    return postgres.create_database(like=migrated)


@pytest.fixture
async def pool(database):
    """The controller's connections to it."""
    pool = await connect(database.url())
    yield pool
    pool.terminate()
