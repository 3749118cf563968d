"""Refusals, in a JSON shape that both the OpenAI and the Anthropic clients read."""

import logging

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler

from grantry.gateway import metrics
from grantry.store.holds import NO_LEDGER

log = logging.getLogger(__name__)

_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


class RefusalError(Exception):
    """Raise it in any route. Clients are told to try again only if it has a `retry_after`, in seconds."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        param: str | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.retry_after = status, code, param, retry_after

    def body(self) -> bytes:
        kind = _TYPES.get(self.status, "api_error" if self.status >= 500 else "invalid_request_error")
        message = str(self).encode(errors="replace").decode()
        error = {"type": kind, "code": self.code, "message": message, "param": self.param}
        return orjson.dumps({"type": "error", "error": error})

    def response(self) -> web.Response:
        metrics.REFUSALS.labels(self.code).inc()
        retry = {"retry-after": str(self.retry_after)} if self.retry_after else {"x-should-retry": "false"}
        return web.Response(
            status=self.status, body=self.body(), content_type="application/json", headers=retry
        )


def bad_token() -> RefusalError:
    return RefusalError(401, "invalid_token", "the token is missing or unknown, or its run or call has ended")


def broken_body() -> RefusalError:
    return RefusalError(400, "invalid_body", "the body broke off or was badly encoded")


def compressed_body() -> RefusalError:
    message = "the gateway takes no compressed body: send it without Content-Encoding"
    return RefusalError(415, "compressed_body", message)


def not_sent() -> RefusalError:
    return RefusalError(503, "not_sent", "the gateway is restarting, or the client left", retry_after=1)


def too_large(limit: int) -> RefusalError:
    return RefusalError(413, "request_too_large", f"the body is over the limit of {limit:,} bytes")


def no_ledger() -> RefusalError:
    return RefusalError(503, "ledger_unavailable", "the gateway cannot reach its database", retry_after=2)


@web.middleware
async def refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        if request.headers.get("Content-Encoding", "identity").lower() != "identity":
            raise compressed_body()
        return await handler(request)
    except RefusalError as refusal:
        return refusal.response()
    except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
        if request.match_info.http_exception is None:
            raise
        message = f"the gateway does not serve {request.method} {request.path[:200]}"
        return RefusalError(error.status, "unsupported_path", message).response()
    except NO_LEDGER as error:
        log.debug("no database for %s: %r", request.path, error)
        return no_ledger().response()
