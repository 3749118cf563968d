"""The URL rules that a sandbox's token is under."""

from grantry.api.network import CityNetwork, TaskNetwork
from grantry.store.database import Pool


async def version(pool: Pool, digest: bytes) -> tuple[int, str] | None:
    """Equal for tokens under the same rules. None if the token is not that of a live sandbox."""
    row = await pool.fetchrow("select grant_id, version from sandbox_rules where digest = $1", digest)
    return (row["grant_id"], row["version"]) if row else None


async def read(pool: Pool, digest: bytes) -> tuple[CityNetwork, TaskNetwork] | None:
    row = await pool.fetchrow("select city, task from sandbox_rules where digest = $1", digest)
    if row is None:
        return None
    return CityNetwork.model_validate(row["city"]), TaskNetwork.model_validate(row["task"] or {})
