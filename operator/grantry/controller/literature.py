"""Searches the literature for each lab that a call invites, through the gateway and at the call's expense."""

import asyncio
import logging
import time

import openai

from grantry.api.lab import Lab
from grantry.controller.world import World
from grantry.deliberation.invitation import literature_query
from grantry.deliberation.questions import Announcement
from grantry.llm.structured import BadAnswerError
from grantry.protocol.plans import Snapshot
from grantry.protocol.search import Hit, Hits, RuledQuery
from grantry.store import memory

log = logging.getLogger(__name__)

_AT_ONCE = 2  # all of a cluster's searches share the service's rate limit
_SECONDS = 60  # from the first search. Labs that have had no turn by then decide without


class Librarian:
    def __init__(self, world: World, call_id: int, call: Announcement, work: Snapshot) -> None:
        self._world, self._call_id, self._call = world, call_id, call
        self._city, self._task = work.network, work.task.network if work.task else None
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._closes: float | None = None

    async def _search(self, client: openai.AsyncOpenAI, query: str) -> Hits | None:
        async with self._turns:
            self._closes = self._closes or time.monotonic() + _SECONDS
            if time.monotonic() > self._closes:
                return None
            body = RuledQuery(query=query, city=self._city, task=self._task).to_json()
            return Hits.model_validate(await client.post("/search/literature", body=body, cast_to=object))

    async def look_up(self, client: openai.AsyncOpenAI, model: str, lab: Lab) -> list[Hit] | None:
        """None if there was to be a search, and it failed or had no turn."""
        world = self._world
        closed = "None" in (self._city.access, self._task and self._task.access)
        if closed or not world.settings.search.semantic_scholar:
            return []
        async with world.deliberator.reading():
            if hits := await memory.literature(world.db, self._call_id, lab.name):
                return hits.results
        try:
            hits = await self._search(
                client, await literature_query(client, model, self._call, lab.spec.mandate)
            )
        except (BadAnswerError, openai.APIStatusError) as error:
            # If money or the model is the cause, the invitation itself now fails too, and the call says so.
            log.warning("The Lab %s/%s decides without the literature: %s", lab.namespace, lab.name, error)
        if not hits:
            return None
        await memory.keep_literature(world.db, self._call_id, lab.name, hits)
        return hits.results
