"""What a verb works with: the namespace's resources, under the user's own rights, and the clerk."""

import difflib
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

from grantry.api.fields import Model
from grantry.api.resource import API_VERSION, GROUP, Resource
from grantry.cli.clerk import Clerk
from grantry.cli.errors import PluginError
from grantry.cli.polling import polls
from grantry.kube.wire import ApiError, kind_of
from grantry.lifecycle.conditions import listing
from grantry.manifests.names import fitted
from grantry.protocol.json import Json

if TYPE_CHECKING:
    from grantry.kube.user import UserClient

_PAGE = 500
_TRIES = 20
_PATIENCE = 15  # seconds
_MANAGER = "kubectl-grantry"
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")


def valid_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise PluginError(f"{name!r} cannot be a name: use lower-case letters, digits and '-'.")
    return name


def bare_name(typed: str) -> str:
    """KIND/NAME, as kubectl prints it, is taken wherever a name is."""
    return typed.rpartition("/")[2]


def manifest(kind: type[Resource], metadata: Json, spec: Json) -> Json:
    return {"apiVersion": API_VERSION, "kind": kind.__name__, "metadata": metadata, "spec": spec}


def selects(where: str, raw: Json) -> bool:
    """Applies a field selector, for an API server that could not."""
    terms = re.findall(r"(\w+)\.(\w+)(!?)=([^,]*)", where)
    return all((raw.get(part, {}).get(field, "") == value) != bool(no) for part, field, no, value in terms)


class Session:
    def __init__(
        self,
        namespace: str | None = None,
        all_namespaces: bool = False,
        context: str | None = None,
        kubeconfig: str | None = None,
        output: str | None = None,
    ) -> None:
        self.named_namespace = namespace and valid_name(namespace)
        self.everywhere, self.output = all_namespaces, output
        self.json = output == "json"
        self._context, self._kubeconfig = context, kubeconfig

    @cached_property
    def api(self) -> "UserClient":
        """Made on first use, so that a verb that needs no cluster needs no kubeconfig."""
        from grantry.kube.user import UserClient

        return UserClient(self._kubeconfig, self._context)

    @property
    def namespace(self) -> str:
        return self.named_namespace or self.api.namespace

    @cached_property
    def clerk(self) -> Clerk:
        return Clerk(self.api, self.namespace)

    def aimed(self, advice: str, found: Resource) -> str:
        """Gives the commands in a text this session's options, so that a pasted one acts on the same city."""
        namespace = found.namespace if self.named_namespace or self.everywhere else None
        options = {"-n": namespace, "--context": self._context, "--kubeconfig": self._kubeconfig}
        words = "".join(f" {name} {shlex.quote(value)}" for name, value in options.items() if value)
        return re.sub("(`kubectl [^`]*)`", lambda command: f"{command[1]}{words}`", advice)

    def path(self, kind: type[Resource]) -> str:
        return kind_of(kind).path(None if self.everywhere else self.namespace)

    def pages(self, kind: type[Resource], **query: Any) -> Iterator[Json]:
        query = {"limit": _PAGE, "continue": None} | query
        while query["continue"] != "":
            try:
                page = self.api.request("GET", self.path(kind), **query)
            except ApiError as error:
                if error.status == 404:
                    raise PluginError(f"This cluster has no {kind.plural}. Is Grantry installed?") from error
                if error.status == 400 and query.pop("fieldSelector", None):
                    continue  # Kubernetes 1.30 cannot select by a custom resource's fields
                raise
            yield page
            query["continue"] = page["metadata"].get("continue", "")

    def items(self, kind: type[Resource], where: str = "", **query: Any) -> Iterator[Json]:
        """`where` is a field selector, such as "spec.call=thrift,status.phase!=Declined"."""
        pages = self.pages(kind, fieldSelector=where or None, **query)
        return (raw for page in pages for raw in page["items"] if selects(where, raw))

    def _names(self, kind: type[Resource]) -> list[str]:
        return [raw["metadata"]["name"] for raw in self.items(kind)]

    def list[R: Resource](self, kind: type[R], where: str = "", **labels: str) -> list[R]:
        """In the namespace, or everywhere with -A. `call="x"` selects by the label grantry.dev/call."""
        selector = ",".join(f"{GROUP}/{key}={fitted(value)}" for key, value in labels.items())
        return [kind.model_validate(raw) for raw in self.items(kind, where, labelSelector=selector or None)]

    def find[R: Resource](self, kind: type[R], name: str) -> R | None:
        if not _NAME.fullmatch(name):
            return None
        try:
            return kind.model_validate(self.api.request("GET", kind_of(kind).path(self.namespace, name)))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def _only_name(self, kind: type[Resource]) -> str:
        names, where = self._names(kind), f"The namespace {self.namespace}"
        if not names:
            raise PluginError(
                f"{where} has no {kind.__name__}. Apply one, or name another namespace with -n."
            )
        if len(names) > 1:
            raise PluginError(f"{where} has {len(names)} {kind.plural}. Name one: {listing(names, 10)}")
        return names[0]

    def name(self, kind: type[Resource], typed: str | None) -> str:
        """With none typed, the namespace's only one. The clerk also knows objects that have been deleted."""
        return valid_name(bare_name(typed)) if typed else self._only_name(kind)

    def get[R: Resource](self, kind: type[R], typed: str | None = None) -> R:
        name = bare_name(typed) if typed else self._only_name(kind)
        if found := self.find(kind, name):
            return found
        near = difflib.get_close_matches(name.lower(), self._names(kind), 1)
        advice = f"Did you mean {near[0]}?" if near else f"`kubectl get {kind.plural}` lists them."
        raise PluginError(f"The namespace {self.namespace} has no {kind.__name__} {name}. {advice}")

    def apply(self, kind: type[Resource], metadata: Json, spec: Model) -> Json:
        """Creates or updates, on the server's side."""
        path = kind_of(kind).path(self.namespace, valid_name(metadata["name"]))
        options = {"fieldManager": _MANAGER, "force": "true", "fieldValidation": "Strict"}
        body = manifest(kind, metadata, spec.to_json())
        applied: Json = self.api.request("PATCH", path, body, "apply-patch+yaml", **options)
        return applied

    @contextmanager
    def temporary(self, kind: type[Resource], name: str, spec: Model) -> Iterator[None]:
        self.apply(kind, {"name": name}, spec)
        try:
            yield
        finally:
            self.api.request("DELETE", kind_of(kind).path(self.namespace, name))

    def edit[R: Resource](self, kind: type[R], name: str, change: Callable[[R], Json]) -> R:
        """Merges `change(object)` into the spec, and starts over if someone else wrote in between."""
        for attempt in count(1):
            found = self.get(kind, name)
            patch = {"metadata": {"resourceVersion": found.metadata.resource_version}, "spec": change(found)}
            path = kind_of(kind).path(self.namespace, found.name)
            try:
                edited = self.api.request("PATCH", path, patch, "merge-patch+json", fieldManager=_MANAGER)
                break
            except ApiError as error:
                if error.status != 409 or attempt == _TRIES:
                    raise
        return kind.model_validate(edited)

    def once_seen[R: Resource](self, found: R) -> R:
        """Gives the controller a few seconds to act on a change. `seen` says whether it has."""
        for _ in polls(_PATIENCE, pause=0.2):
            if found.seen or (found := self.get(type(found), found.name)).seen:
                break
        return found
