import pytest

from grantry.store.database import connect
from grantry.store.schema import migrate
from tests.support.postgres import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def database(postgres):
    return postgres.create_database()


@pytest.fixture
async def pool(database):
    """The controller's connections to a new database with today's schema."""
    pool = await connect(database.url())
    await migrate(pool)
    yield pool
    pool.terminate()
