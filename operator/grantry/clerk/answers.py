"""What routes read and answer with. Never HTML, which the API server's proxy would rewrite."""

import logging
from typing import Any

import pydantic_core
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from grantry.kube.wire import ApiError
from grantry.store.database import UNAVAILABLE

log = logging.getLogger(__name__)


class RefusalError(Exception):
    """Raise it in any route. The plugin prints the message as it is."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def answer(value: Any, status: int = 200) -> web.Response:
    """Models, dataclasses, and lists and dictionaries of them."""
    body = pydantic_core.to_json(value, by_alias=True, inf_nan_mode="null")
    return web.Response(status=status, body=body, content_type="application/json")


def query[T: BaseModel](request: web.Request, shape: type[T]) -> T:
    try:
        return shape.model_validate(dict(request.query))
    except ValidationError as error:
        problem = error.errors()[0]
        raise RefusalError(400, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None


@web.middleware
async def refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        if any("\0" in text for text in (request.path, *request.query.values())):
            raise RefusalError(400, "Names and queries cannot hold a NUL character.")
        return await handler(request)
    except RefusalError as refusal:
        status, message = refusal.status, str(refusal)
    except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
        status = error.status
        message = f"The clerk does not serve {request.path[:200]}. Is the plugin of the chart's version?"
    except web.HTTPRequestEntityTooLarge:
        status, message = 413, f"An upload may have at most {request.client_max_size:,} bytes."
    except ApiError as error:
        log.warning("the API server failed %s: %s", request.path, error)
        status, message = 503, "The clerk cannot use the API server. Try again, or tell the admin."
    except UNAVAILABLE as error:
        log.warning("no database for %s: %r", request.path, error)
        status, message = 503, "The clerk cannot reach PostgreSQL. Try again, or tell the admin."
    if request.writer.output_size:
        raise ConnectionAbortedError(message)  # too late for a status: the answer must be seen to break off
    return answer({"message": message.encode(errors="replace").decode()}, status)
