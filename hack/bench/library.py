"""How a library search slows as the library grows tenfold."""

import random
import time
from itertools import accumulate, product
from pathlib import Path
from statistics import median

from grantry.store import filing, library
from grantry.store.database import Pool, connect
from grantry.store.schema import GATEWAY_ROLE, migrate
from hack.bench.report import Table
from hack.loopback.postgres import Postgres
from hack.shell import HackError

SIZES = (1000, 10_000)
MOST_GROWTH, MOST_SECONDS = 5, 0.1
REPEATS = 21
LENGTHS = {"title": 8, "abstract": 120, "body": 600}  # in words that are not stop words
LABS = 30

# Three syllables and an ending that no stemmer cuts. The word of rank n is used 1/n as often as the first.
_SYLLABLES = ["".join(pair) for pair in product("bdfgkmnp", "aeiou")]
WORDS = ["".join(parts) + "k" for parts in product(_SYLLABLES, repeat=3)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
_CITY = 1


def _text(rng: random.Random, length: int) -> str:
    return " ".join(rng.choices(WORDS, cum_weights=_ZIPF, k=length))


async def _grow(pool: Pool, rng: random.Random, start: int, end: int) -> None:
    """Indexed as the controller does it. The newest tenth is unpublished, and hidden from most labs."""
    for first in range(start + 1, end, 250):
        ids = list(range(first, first + 250))
        texts = [{part: _text(rng, length) for part, length in LENGTHS.items()} for _ in ids]
        await pool.execute(
            """with made as (
                   insert into accounts (id, path, namespace, kind, name, credit_limit)
                   select id, array[$3, id], 'bench', 'run', 'run-' || id, 0 from unnest($1::bigint[]) id
               ), funded as (
                   insert into grants (account_id, namespace, published)
                   select id, id, true from unnest($1) id
               ), ended as (
                   insert into runs (account_id, grant_id, plan) select id, id, '{}' from unnest($1) id
               )
               insert into papers (run_id, city_id, namespace, name, lab, benchmark, cleared, has_paper,
                                   listing, article)
               select id, $3, 'bench', 'run-' || id, 'lab-' || id % $4, false, true, true, text - 'body', text
               from unnest($1, array(select jsonb_array_elements($2))) paper(id, text)""",
            *(ids, texts, _CITY, LABS),
        )
        await filing.index(pool, ids)
    await pool.execute("update papers set published_at = now() where run_id <= $1", end * 9 // 10)
    await pool.execute("vacuum analyze", timeout=300)  # as autovacuum would have, over so many runs


async def _seconds(pool: Pool, query: str) -> float:
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        found = await library.search(pool, library.Viewer(_CITY, "lab-0"), query)
        times.append(time.perf_counter() - began)
        if not found:
            raise HackError(f"A search for {query!r} found nothing.")
    return median(times)


async def measure(postgres: Postgres, _: Path) -> Table:
    rng, database = random.Random(0), postgres.create_database()
    queries = {
        "The commonest word": WORDS[0],
        "The three commonest words": " ".join(WORDS[:3]),
        "A word of rank 3,000": WORDS[2999],
        "A word of rank 30,000": WORDS[29_999],
        "A title": _text(rng, LENGTHS["title"]),
        "A paragraph of 100 words": _text(rng, 100),
    }
    async with await connect(database.url()) as owner, await connect(database.url(GATEWAY_ROLE)) as gateway:
        await migrate(owner)
        timings = []
        for start, end in zip((0, *SIZES), SIZES, strict=False):
            await _grow(owner, rng, start, end)
            timings.append([await _seconds(gateway, query) for query in queries.values()])
    table = Table("Library search", ["Query", *(f"{size:,} papers" for size in SIZES), "Ratio", "Target"])
    for name, few, many in zip(queries, *timings, strict=True):
        table.add(
            *(name, f"{1000 * few:.1f} ms", f"{1000 * many:.1f} ms", f"{many / few:.1f}x"),
            target=f"under {MOST_GROWTH}x and {1000 * MOST_SECONDS:.0f} ms",
            met=many < MOST_GROWTH * few and many < MOST_SECONDS,
        )
    return table
