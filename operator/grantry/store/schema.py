"""Brings a database up to this release's schema."""

from importlib.resources import files

from grantry.store.database import Pool

# Each server but the controller has a role of its own, which migrations grant the least that it needs.
GATEWAY_ROLE = "grantry_gateway"
PROXY_ROLE = "grantry_proxy"
CLERK_ROLE = "grantry_clerk"


class SchemaTooNewError(Exception):
    pass


async def migrate(pool: Pool) -> None:
    """Applies, in one transaction, each file of migrations/ that the database has not seen."""
    scripts = {script.name: script for script in (files(__package__) / "migrations").iterdir()}
    async with pool.acquire() as connection, connection.transaction():
        await connection.execute("select pg_advisory_xact_lock(hashtext('grantry migrations'))")
        await connection.execute(
            "create table if not exists migrations (name text primary key, at timestamptz default now())"
        )
        applied = {row["name"] for row in await connection.fetch("select name from migrations")}
        if unknown := applied - scripts.keys():
            raise SchemaTooNewError(
                f"the database is from a later release: it has {', '.join(sorted(unknown))}"
            )
        for name in sorted(scripts.keys() - applied):
            await connection.execute(scripts[name].read_text(), timeout=3600)
            await connection.execute("insert into migrations (name) values ($1)", name)
