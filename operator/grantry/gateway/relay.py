"""Carries a request to its provider and the answer back, reading to the end even if the client leaves."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

import orjson
from aiohttp import web

from grantry.gateway.apis.base import MISSHAPEN, Assembly
from grantry.gateway.errors import RefusalError
from grantry.gateway.providers import Provider
from grantry.gateway.questions import Question
from grantry.gateway.redaction import redact
from grantry.http.connection import BrokenOffError, Connection
from grantry.http.upstream import NotSentError

log = logging.getLogger(__name__)

STALL_SECONDS = 30  # a client that reads nothing for this long has left
_ERROR_BYTES = 16_384
_GAVE_UP_WAITING = (504, 524)  # from a proxy, behind which the model may have run to the end
_PASSED_HEADERS = ("content-type", "retry-after", "x-should-retry", "request-id", "x-request-id")


@dataclass(slots=True)
class Relay:
    request: web.Request
    provider: Provider
    question: Question
    billable: bool = False
    """False while it is certain that the provider has charged nothing."""
    answer: Any = None
    complete: bool = False
    fault: str | None = None
    """Our error code, or the provider's HTTP status."""

    async def run(self, path: str, body: list[bytes]) -> web.StreamResponse:
        headers = self.provider.headers(self.question.api, self.request)
        try:
            with await self.provider.upstream.send("POST", path, headers, body) as upstream:
                self.billable = True
                del body  # a stream may stay open for long
                await upstream.started()
                if upstream.status >= 300:
                    self.billable = upstream.status in _GAVE_UP_WAITING
                    return await self._failure(upstream)
                if upstream.headers.get("content-type", "").startswith("text/event-stream"):
                    return await self._stream(upstream)
                return self._whole(upstream, await upstream.read_all())
        except NotSentError as error:
            raise self._fault("provider_unreachable", f"cannot be reached: {error}") from None
        except BrokenOffError:
            raise self._fault("provider_broke_off", "broke off its answer") from None

    def _fault(self, code: str, what: str) -> RefusalError:
        self.fault = code
        message = f"the provider of the model {self.provider.name} {what}"
        log.warning("%s", message)
        return RefusalError(502, code, message, retry_after=None if code == "provider_refused" else 1)

    def _redacted(self, text: bytes) -> bytes:
        return redact(text[:_ERROR_BYTES].decode(errors="replace"), self.provider.key).encode()

    async def _failure(self, upstream: Connection) -> web.Response:
        if upstream.status < 400 or upstream.status in (401, 402, 403, 407):
            # Passed on, these would read as a bad token or a spent budget.
            what = f"answered {upstream.status}: an admin must check its baseUrl, key and account"
            raise self._fault("provider_refused", what)
        self.fault, body = str(upstream.status), self._redacted(await upstream.read_all())
        return web.Response(status=upstream.status, body=body, headers=_passed(upstream))

    def _whole(self, upstream: Connection, body: bytes) -> web.Response:
        try:
            answer = orjson.loads(body)
            failed = answer.get("error")
        except MISSHAPEN:
            raise self._fault("provider_broke_off", "did not answer with a JSON object") from None
        if failed:
            body, answer["error"] = self._redacted(body), self._redacted(orjson.dumps(failed)).decode()
        self.answer, self.complete = answer, not failed
        return web.Response(body=body, headers=_passed(upstream))

    async def _stream(self, upstream: Connection) -> web.StreamResponse:
        assembly = self.question.api.assembly(self.question.options)
        response = web.StreamResponse(headers=_passed(upstream) | {"Cache-Control": "no-cache"})
        rest = bytearray()  # a line that has not ended yet, which may be megabytes long
        try:
            await self._write(response, b"")
            while data := await upstream.read():
                *lines, last = data.split(b"\n")
                if lines:
                    lines[0], rest = bytes(rest) + lines[0], bytearray()
                    await self._write(response, self._events(lines, assembly))
                rest += last
            await self._write(response, self._events([bytes(rest), b""] if rest else [], assembly))
        except BrokenOffError:
            pass  # it matters only if the answer was not finished
        finally:
            self.answer, self.complete = assembly.answer(), assembly.finished
        if not assembly.finished:
            # Without this, clients would take the part for the whole.
            fault = self._fault("provider_broke_off", "broke off its answer")
            await self._write(response, b"\nevent: error\ndata: %b\n\n" % fault.body())
        return response

    def _events(self, lines: list[bytes], assembly: Assembly) -> bytes:
        for index, line in enumerate(lines):
            if line.startswith(b"data:"):
                try:
                    event = orjson.loads(line[5:])
                    if event.get("error") or event.get("type") in ("error", "response.failed"):
                        lines[index] = redact(line.decode(), self.provider.key).encode()
                        event = orjson.loads(lines[index][5:])
                    if not assembly.add(event):
                        lines[index] = b""
                except MISSHAPEN:
                    pass  # [DONE], or something that the client may understand
        return b"\n".join([*lines, b""])

    async def _write(self, response: web.StreamResponse, data: bytes) -> None:
        if (transport := self.request.transport) is None:
            return
        try:
            if not response.prepared:
                await response.prepare(self.request)
            if data:
                async with asyncio.timeout(STALL_SECONDS):
                    await response.write(data)
        except (ConnectionError, TimeoutError):
            transport.abort()


def _passed(upstream: Connection) -> dict[str, str]:
    return {name: value for name, value in upstream.headers.items() if name in _PASSED_HEADERS}
