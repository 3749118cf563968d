"""A model of the chart: where it is, its key, and what it costs today."""

import time
from collections.abc import Mapping
from pathlib import Path

from aiohttp import web
from yarl import URL

from grantry.api.settings import ModelSettings
from grantry.gateway.apis.base import Api, Vendor
from grantry.gateway.apis.messages import MESSAGES
from grantry.gateway.credentials import UNUSABLE, read_key
from grantry.gateway.errors import RefusalError
from grantry.gateway.turns import Turns
from grantry.http.upstream import Upstream
from grantry.money.tariffs import Tariff, UnpricedModelError, tariff_for

_FRESH_SECONDS = 30  # keys are rotated, and listed prices depend on the date and the hour
_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity", "User-Agent": "grantry"}
_VENDORS: dict[str | None, Vendor] = {"api.openai.com": "openai", "api.anthropic.com": "anthropic"}


class Provider:
    tariff: Tariff
    key: str
    _headers: dict[str, str]

    def __init__(self, name: str, model: ModelSettings, keys: Path, turns: Turns | None) -> None:
        self.name, self.model, self.turns = name, model, turns
        base = URL(model.base_url)
        self.upstream = Upstream(base if base.path.strip("/") else base.with_path("/v1", keep_query=True))
        self.vendor = _VENDORS.get(base.host, "compatible")
        self._key_file = keys / name
        self._stale_at = 0.0

    def refresh(self) -> None:
        """Refuses unless the model has a price and its key."""
        if time.monotonic() < self._stale_at:
            return
        try:
            self.tariff = tariff_for(self.model)
        except UnpricedModelError as error:
            raise RefusalError(400, "unpriced_model", str(error), param="model") from None
        key = read_key(self._key_file) if self.model.api_key_secret else ""
        if key is None:
            raise RefusalError(502, "provider_key", f"the key of the model {self.name} {UNUSABLE}")
        self.key, self._headers = key, _HEADERS | ({"Authorization": f"Bearer {key}"} if key else {})
        self._stale_at = time.monotonic() + _FRESH_SECONDS

    def headers(self, api: Api, request: web.Request) -> Mapping[str, str]:
        """Of the client's own, only Anthropic's version and betas: others can pick a project or a tier."""
        if api is not MESSAGES:
            return self._headers
        headers = dict(_HEADERS if self.vendor == "anthropic" else self._headers)
        if self.key:
            headers["x-api-key"] = self.key
        headers["anthropic-version"] = request.headers.get("anthropic-version", "2023-06-01")
        lines = request.headers.getall("anthropic-beta", ())
        betas = [beta.strip() for line in lines for beta in line.split(",")]
        # A document's hold is the context window, which this beta would widen.
        if (self.tariff.context_window or 0) < 1_000_000:
            betas = [beta for beta in betas if not beta.startswith("context-1m")]
        if betas:
            headers["anthropic-beta"] = ",".join(betas)
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise RefusalError(400, "invalid_header", "anthropic-version and anthropic-beta must be ASCII")
        return headers
