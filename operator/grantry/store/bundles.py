"""Pushed folders, and which namespace may use each."""

import hashlib
from collections.abc import AsyncIterator, Callable
from itertools import count

from grantry.protocol.bundles import MAX_NAMESPACE_BYTES
from grantry.store.database import Pool, Queryable

SLICE_BYTES = 2**20
_WRITE_SECONDS = 240  # the usual limit is too short for a large bundle on a busy server


class NamespaceFullError(Exception):
    pass


async def has(db: Queryable, namespace: str, digest: str) -> bool:
    query = "select true from bundles where namespace = $1 and hash = $2"
    return bool(await db.fetchval(query, namespace, digest))


async def save_blob(db: Queryable, data: bytes) -> str:
    digest = hashlib.sha256(data).hexdigest()
    query = "insert into blobs (hash, data) values ($1, $2) on conflict do nothing"
    await db.execute(query, digest, data, timeout=_WRITE_SECONDS)
    return digest


async def save(pool: Pool, namespace: str, archive: bytes) -> None:
    async with pool.acquire() as db, db.transaction():
        await db.execute("select pg_advisory_xact_lock(hashtext('bundles of ' || $1))", namespace)
        await db.execute(
            "insert into bundles (namespace, hash, size) values ($1, $2, $3) on conflict do nothing",
            *(namespace, await save_blob(db, archive), len(archive)),
        )
        total = await db.fetchval("select sum(size) from bundles where namespace = $1", namespace)
        if total > MAX_NAMESPACE_BYTES:
            raise NamespaceFullError(
                f"a namespace holds at most {MAX_NAMESPACE_BYTES // 2**30} GiB of bundles"
            )


async def tidy(pool: Pool, namespace: str, named: Callable[[], list[str]]) -> None:
    """Past half of the allowance, drops what is over an hour old and that no task or grant names."""
    held = await pool.fetchval("select coalesce(sum(size), 0) from bundles where namespace = $1", namespace)
    if held <= MAX_NAMESPACE_BYTES // 2:
        return
    async with pool.acquire() as db, db.transaction():
        dropped = await db.fetch(
            """delete from bundles where namespace = $1 and hash <> all($2)
               and pushed_at < now() - interval '1 hour' and hash not in (
                   select files from grants join accounts on id = account_id,
                          unnest(array[snapshot->>'starterFiles', snapshot->>'graderFiles']) files
                   where accounts.namespace = $1 and not retired and files is not null)
               returning hash""",
            *(namespace, named()),
        )
        await db.execute(
            "delete from blobs where hash = any($1) and hash not in (select hash from bundles)",
            [row["hash"] for row in dropped],
        )


async def slices(pool: Pool, digest: str) -> AsyncIterator[bytes]:
    """A blob, a little at a time: a thousand runs may ask for one at once."""
    for start in count(1, SLICE_BYTES):
        query = "select substring(data from $2 for $3) from blobs where hash = $1"
        if not (piece := await pool.fetchval(query, digest, start, SLICE_BYTES)):
            return
        yield piece
