"""Sends a search to its service."""

import asyncio
import random
from datetime import date
from pathlib import Path

import aiohttp
from pydantic import ValidationError

from grantry.api.settings import SearchService
from grantry.gateway.books import Hold
from grantry.gateway.credentials import UNUSABLE, read_key
from grantry.gateway.errors import RefusalError
from grantry.gateway.search.services import Reply, Service

TRIES = 4
FIRST_PAUSE = 1.0  # a Semantic Scholar key allows one request a second
PATIENCE_SECONDS = 40  # for all tries; a pod's client gives up after 60


def _failed(service: Service, reason: str) -> RefusalError:
    """Not a 5xx, which clients would repeat. Nor the service's own words, which could quote the key."""
    return RefusalError(424, "search_failed", f"the search service {service.name} {reason}")


def _headers(service: Service, settings: SearchService, keys: Path) -> dict[str, str]:
    if not settings.api_key_secret:
        return {}
    if not (key := read_key(keys / service.name)):
        raise _failed(service, f"has a key that {UNUSABLE}")
    return {"x-api-key": key}


async def _fetch(
    service: Service, settings: SearchService, keys: Path, query: str, before: date | None, hold: Hold
) -> bytes:
    url, pause = f"{settings.base_url.rstrip('/')}/{service.path}", FIRST_PAUSE
    async with aiohttp.ClientSession(headers=_headers(service, settings, keys)) as session:
        for left in reversed(range(TRIES)):
            hold.cost = None  # from here until a refusal, the service may have done the work
            arguments = service.arguments(query, before)
            try:
                async with session.request(service.method, url, allow_redirects=False, **arguments) as reply:
                    if reply.status == 200:
                        return await reply.read()
            except aiohttp.ClientConnectorError:
                problem, asked = "cannot be reached", ""
            else:
                problem, asked = f"answered {reply.status}", reply.headers.get("Retry-After", "")
                if reply.status < 500 and reply.status != 429:
                    left = 0
            hold.cost = 0
            wait = max(pause * random.uniform(1, 1.5), float(asked) if asked.isdecimal() else 0)
            if not left or wait > PATIENCE_SECONDS / 2:
                break
            await asyncio.sleep(wait)
            pause *= 2
    raise _failed(service, problem)


async def ask(
    service: Service, settings: SearchService, keys: Path, query: str, before: date | None, hold: Hold
) -> Reply:
    """Sets the hold's cost: nothing if the service refused, and unknown if its reply was lost."""
    hold.cost = 0
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            reply = service.read(await _fetch(service, settings, keys, query, before, hold))
    except (TimeoutError, aiohttp.ClientError):
        raise _failed(service, "did not answer in full, or in time") from None
    except ValidationError:
        raise _failed(service, "gave an answer that cannot be read") from None
    hold.cost = hold.amount if reply.cost is None else reply.cost
    return reply
