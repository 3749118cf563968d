"""The API server's paths and refusals, for the servers' client and the plugin's."""

import json
from dataclasses import dataclass

from grantry.api.resource import API_VERSION, Resource


@dataclass(frozen=True)
class Kind:
    api_version: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = "apis" if "/" in self.api_version else "api"
        scope = f"namespaces/{namespace}" if namespace else None
        return "/" + "/".join(filter(None, (root, self.api_version, scope, self.plural, name)))


def kind_of(resource: type[Resource]) -> Kind:
    return Kind(API_VERSION, resource.plural)


class ApiError(Exception):
    """The API server refused a request or, with status 0, did not answer."""

    def __init__(self, status: int, message: str, *, from_kubernetes: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.from_kubernetes = from_kubernetes  # and not from a server behind its proxy

    @property
    def passing(self) -> bool:
        """Whether the same request may work later."""
        return self.status in (0, 429) or self.status >= 500


def refusal(status: int, body: bytes) -> ApiError:
    try:
        said = json.loads(body)
        return ApiError(status, said["message"], from_kubernetes=said.get("kind") == "Status")
    except (ValueError, KeyError, TypeError):
        return ApiError(status, body[:2000].decode(errors="replace"))
