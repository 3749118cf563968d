"""The inspector's model, through the gateway. It outwaits the platform's faults, and not the provider's."""

import asyncio
import json

from grantry.llm.completions import error_field, is_transient
from grantry.pod.gateway import Gateway

_TRIES = 3
_PAUSE_SECONDS = 1


class ModelError(Exception):
    def __init__(self, status: int, body: bytes) -> None:
        said = error_field(body, "message") or body[:600].decode(errors="replace")
        super().__init__(f"it answered {status}: {said}")
        self.status, self.code = status, error_field(body, "code")


class ModelClient:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    async def post(self, path: str, *, body: object, cast_to: type[bytes] = bytes) -> bytes:
        faults = 0
        while True:
            status, answer = await self._gateway.post_once(f"/v1{path}", json.dumps(body).encode())
            if status == 200:
                return cast_to(answer)
            error = ModelError(status, answer)
            if status and not is_transient(status, error.code):
                faults += 1
                if status < 500 or faults == _TRIES:
                    raise error
            await asyncio.sleep(_PAUSE_SECONDS)
