"""Answers scrapes, and audits the ledger for them."""

import asyncio
import logging
import time
from contextlib import suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from grantry.controller.metrics import families as the
from grantry.controller.metrics.families import Sheet
from grantry.controller.metrics.objects import count_objects
from grantry.controller.metrics.spending import Spending
from grantry.controller.world import World
from grantry.store import audit, readings
from grantry.store.database import UNAVAILABLE

log = logging.getLogger(__name__)

_PATIENCE = 5  # half of Prometheus's default, so that a hung database does not cost the other metrics
# An audit reads a city's whole journal. Resting in proportion keeps its cost the same as history grows.
_REST_FACTOR, _LEAST_REST = 200, 60


class Scraper:
    def __init__(self, world: World) -> None:
        self._world = world
        self._faults: dict[tuple[str, str], list[str]] = {}
        self._audit_due: dict[tuple[str, str], float] = {}
        self._one_at_a_time = asyncio.Lock()  # scrapes must not take the reconcilers' connections

    def _cities(self) -> list[tuple[str, str]]:
        return [(city.namespace, city.name) for city in self._world.cache.cities]

    async def _read_ledger(self) -> readings.Reading | None:
        if self._world.migrated:
            with suppress(*UNAVAILABLE):  # a timeout is among them
                async with asyncio.timeout(_PATIENCE), self._one_at_a_time:
                    return await readings.read(self._world.db, self._cities())
        return None

    async def scrape(self) -> Sheet:
        sheet, cache = Sheet(), self._world.cache
        if reading := await self._read_ledger():
            Spending(sheet, reading, cache.labs).write()
        sheet.add(the.LEDGER_UP, (), reading is not None)
        count_objects(sheet, cache)
        for city in self._faults.keys() & self._cities():
            sheet.add(the.LEDGER_FAULTS, city, len(self._faults[city]))
        return sheet

    async def answer(self, _: web.Request) -> web.Response:
        body = generate_latest() + await asyncio.to_thread(generate_latest, await self.scrape())
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def audit(self) -> None:
        due = [city for city in self._cities() if self._audit_due.get(city, 0) <= time.monotonic()]
        for account in await readings.city_accounts(self._world.db, due):
            city, began = (account.namespace, account.name), time.monotonic()
            try:
                faults = await audit.faults(self._world.db, account.id)
            except TimeoutError:
                log.warning("The audit of the ledger of %s/%s took too long.", *city)
            else:
                if faults and faults != self._faults.get(city):
                    log.error("The ledger of %s/%s does not balance: %s", *city, "; ".join(faults[:10]))
                self._faults[city] = faults
            self._audit_due[city] = began + max((time.monotonic() - began) * _REST_FACTOR, _LEAST_REST)
