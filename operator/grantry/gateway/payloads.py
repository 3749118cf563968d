"""The protocol's messages as the bodies of requests and answers."""

from aiohttp import web
from pydantic import BaseModel, ValidationError

from grantry.gateway.errors import RefusalError, broken_body, too_large
from grantry.protocol.validation import describe
from grantry.store import bundles
from grantry.store.database import Pool


def answer(message: BaseModel) -> web.Response:
    return web.json_response(text=message.model_dump_json(exclude_none=True))


def archive(pool: Pool, digest: str) -> web.Response:
    return web.Response(body=bundles.slices(pool, digest), content_type="application/x-tar")


async def message_in[Shape: BaseModel](request: web.Request, shape: type[Shape], limit: int) -> Shape:
    try:
        body = await request.clone(client_max_size=limit).read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large(limit) from None
    except (ConnectionError, web.RequestPayloadError):
        raise broken_body() from None
    try:
        return shape.model_validate_json(body)
    except ValidationError as error:
        raise RefusalError(400, "bad_message", describe(error)) from None
