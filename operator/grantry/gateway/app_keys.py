"""The keys under which routes find what they share."""

from pathlib import Path

from aiohttp import web

from grantry.api.settings import Settings
from grantry.store.database import Pool

POOL: web.AppKey[Pool] = web.AppKey("pool")
SETTINGS = web.AppKey("settings", Settings)
SEARCH_KEYS = web.AppKey("search keys", Path)
