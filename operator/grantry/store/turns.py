"""Whose turn it is to call a model that takes only so many requests at once."""

from typing import NamedTuple

from grantry.store.database import Pool


class Turn(NamedTuple):
    number: int
    purse_id: int
    granted: bool


async def share_turns(pool: Pool, replica: int, model: str, limit: int, turns: list[Turn]) -> set[int]:
    """States all of a replica's turns, waiting or under way, and gives the numbers of those granted."""
    return set(
        await pool.fetchval("select share_turns($1, $2, $3, $4)", replica, model, limit, turns, timeout=10)
    )
