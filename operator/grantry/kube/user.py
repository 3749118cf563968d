"""The API server as a person reaches it: through their kubeconfig, one request at a time."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
import yaml
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject
from kubernetes.config import ConfigException, load_incluster_config
from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

from grantry.kube.wire import ApiError, refusal

_TIMEOUT = urllib3.Timeout(connect=10, read=60)
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def _files(kubeconfig: str | None) -> list[str]:
    if kubeconfig and not Path(kubeconfig).expanduser().is_file():
        raise ConfigException(f"there is no file {kubeconfig}")
    listed = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = (Path(each).expanduser() for each in listed.split(os.pathsep))
    return [str(path) for path in paths if path.is_file() and path.stat().st_size]


def _impersonation(user: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The Python client ignores these fields, and would act with more rights than kubectl does."""
    headers = [("Impersonate-User", user.get("as")), ("Impersonate-Uid", user.get("as-uid"))]
    headers += [("Impersonate-Group", group) for group in user.get("as-groups") or []]
    for key, values in (user.get("as-user-extra") or {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return [(name, value) for name, value in headers if value]


@contextmanager
def _complaints_raised() -> Iterator[None]:
    """When a login program fails, the Python client only logs it, and goes on as nobody."""
    complaints = BufferingHandler(100)
    complaints.setLevel(logging.ERROR)
    logging.root.addHandler(complaints)
    try:
        yield
    finally:
        logging.root.removeHandler(complaints)
    if complaints.buffer:
        raise ApiError(401, f"The kubeconfig's login failed: {complaints.buffer[0].getMessage()}")


class UserClient:
    def __init__(self, kubeconfig: str | None = None, context: str | None = None) -> None:
        self._configuration = Configuration()
        self._configuration.connection_pool_maxsize = 16
        self._headers: list[tuple[str, str]] = []
        try:
            self.namespace = self._load(_files(kubeconfig), context)
            self._pool = RESTClientObject(self._configuration).pool_manager
        except (ConfigException, OSError, yaml.YAMLError, ValueError, AttributeError, TypeError) as error:
            advice = "Check it with `kubectl config view`."
            raise ApiError(0, f"The kubeconfig cannot be used: {error}. {advice}") from error
        urllib3.disable_warnings()  # insecure-skip-tls-verify is the user's own choice

    def _load(self, files: list[str], context: str | None) -> str:
        """Returns the context's namespace."""
        if not files:
            if context or "KUBERNETES_SERVICE_HOST" not in os.environ:
                raise ConfigException("none was found. Set KUBECONFIG, or give --kubeconfig")
            load_incluster_config(self._configuration)
            return _OWN_NAMESPACE.read_text()
        merged = KubeConfigMerger(os.pathsep.join(files))
        # To kubectl the first file that names a context decides; to the Python client, the last.
        named = (each.get("current-context") for each in merged.config_files.values())
        if not (context := context or next(filter(None, named), None)):
            raise ConfigException("it has no current context, and --context names none")
        loader = KubeConfigLoader(
            merged.config, context, config_base_path=None, config_persister=merged.save_changes
        )
        with _complaints_raised():
            loader.load_and_set(self._configuration)
        chosen = loader.current_context["context"]
        for user in merged.config.value["users"]:
            if user.value["name"] == chosen.get("user"):
                self._headers = _impersonation(user.value.get("user") or {})
        return chosen.get("namespace") or "default"

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except urllib3.exceptions.HTTPError as error:
            cause = error.__cause__ or error
            raise ApiError(
                0, f"The API server at {self._configuration.host} did not answer: {cause}"
            ) from error

    def open(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, Any] | None = None,
    ) -> Iterator[bytes]:
        """Sends the request at once, and gives the answer piece by piece. One that breaks off raises."""
        sent = urllib3.HTTPHeaderDict([*self._headers, ("Accept", "application/json, */*")])
        sent.update(headers or {})
        if token := self._configuration.get_api_key_with_prefix("BearerToken"):  # renewed if it has expired
            sent["authorization"] = token.strip()
        given = urlencode({key: value for key, value in (query or {}).items() if value is not None}, True)
        url = self._configuration.host + quote(path, safe="/:") + (f"?{given}" if given else "")
        with self._reaching():
            response = self._pool.request(
                method, url, body, headers=sent, timeout=_TIMEOUT, retries=False, preload_content=False
            )
            if response.status >= 300:
                raise refusal(response.status, response.data)
        return self._pieces(response)

    def _pieces(self, response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        with self._reaching():
            yield from response.stream(2**16, decode_content=True)

    def request(self, method: str, path: str, body: Any = None, media: str = "json", **query: Any) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": f"application/{media}", "Accept-Encoding": "gzip"}
        return json.loads(b"".join(self.open(method, path, data, headers, query)))
