"""The way to what PostgreSQL holds: through the API server's proxy, with a Pass."""

import secrets
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from grantry.api.passes import Pass
from grantry.api.resource import API_VERSION, GROUP
from grantry.cli.errors import PluginError
from grantry.kube.wire import ApiError, Kind, kind_of
from grantry.protocol.clerk import ADDRESS_ANNOTATION, CLERK_PORT, PASS_HEADER, pass_name

if TYPE_CHECKING:
    from grantry.kube.user import UserClient

_DEFINITION = Kind("apiextensions.k8s.io/v1", "customresourcedefinitions").path(name=f"{Pass.plural}.{GROUP}")
_USUAL_ADDRESS = "grantry-system/grantry-clerk"  # CRDs installed apart from the chart have no annotation
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Clerk:
    """A refusal raises ApiError with the clerk's status and message."""

    def __init__(self, api: "UserClient", namespace: str) -> None:
        self._api, self._namespace = api, namespace
        self._secrets: dict[bool, str] = {}  # by whether the Pass allows uploads

    @cached_property
    def root(self) -> str:
        try:
            annotations = self._api.request("GET", _DEFINITION)["metadata"].get("annotations", {})
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            annotations = {}
        namespace, _, service = annotations.get(ADDRESS_ANNOTATION, _USUAL_ADDRESS).partition("/")
        return Kind("v1", "services").path(namespace, f"{service}:{CLERK_PORT}") + "/proxy"

    def _new_secret(self, uploads: bool) -> str:
        secret = secrets.token_urlsafe(32)
        body = {"metadata": {"name": pass_name(secret)}, "spec": {"uploads": uploads}}
        path = kind_of(Pass).path(self._namespace)
        try:
            self._api.request("POST", path, {"apiVersion": API_VERSION, "kind": "Pass"} | body)
        except ApiError as error:
            if error.status == 404:
                raise PluginError(f"{error}\nCheck the namespace, and that Grantry is installed.") from error
            if error.status not in (403, 422):
                raise
            deed, role = ("upload to", "mayor") if uploads else ("read", "mayor or viewer")
            raise PluginError(
                f"You may not {deed} the namespace {self._namespace}: that takes Grantry's {role} role there."
                f"\nThe API server said: {error}"
            ) from error
        return secret

    def _open(self, method: str, path: str, body: bytes | None, query: dict[str, Any]) -> Iterator[bytes]:
        if not {".", ".."}.isdisjoint(path.split("/")):
            raise PluginError(f"{path} does not name anything.")
        url, uploads = self.root + path, method != "GET"
        fresh = uploads not in self._secrets
        if fresh:
            self._secrets[uploads] = self._new_secret(uploads)
        presented = f"{self._namespace}/{self._secrets[uploads]}"
        headers = {PASS_HEADER: presented, "Content-Type": "application/octet-stream"}
        try:
            return self._api.open(method, url, body, headers, query)
        except ApiError as error:
            if error.from_kubernetes and error.status != 401:
                advice = "The admin can check it with `helm test`."
                raise ApiError(502, f"The clerk cannot be reached: {error}\n{advice}") from error
            if error.status != 401 or fresh:
                raise
        del self._secrets[uploads]  # it has expired
        return self._open(method, path, body, query)

    def stream(self, path: str, /, **query: Any) -> Iterator[bytes]:
        """For a file. Ask for a long list in pages instead: proxies cut requests that last."""
        return self._open("GET", path, None, query)

    def get[T](self, path: str, shape: type[T], /, **query: Any) -> T:
        """`shape` is a model, or any type that pydantic reads, such as `list[Model]`."""
        value: T = _adapter(shape).validate_json(b"".join(self.stream(path, **query)))
        return value

    def put(self, path: str, data: bytes, /, **query: Any) -> bytes:
        return b"".join(self._open("PUT", path, data, query))
