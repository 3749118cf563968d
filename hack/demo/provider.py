"""A paid model for one demo. Before and after, the cluster has neither its key nor a way to it."""

import base64
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from hack.cluster import chart
from hack.cluster.kubectl import apply, kubectl
from hack.cluster.uplink import Server, uplink
from hack.shell import HackError, say

# Of the Secret and of the chart's model. It is not the default model, so no other city spends the key.
NAME = "demo-provider"


@dataclass(frozen=True)
class Provider:
    model: str
    url: str
    key: str = field(repr=False)

    @classmethod
    def from_environment(cls, model: str, environment: Mapping[str, str]) -> "Provider":
        if not (key := environment.get("OPENAI_API_KEY", "").strip()):
            raise HackError(f"MODEL={model} needs OPENAI_API_KEY. Without MODEL, the demo needs no key.")
        url = environment.get("OPENAI_BASE_URL", "").strip() or "https://api.openai.com/v1"
        Server.at(url)  # refuse a bad URL now, not after minutes of set-up
        return cls(model, url, key)

    @contextmanager
    def connected(self) -> Iterator[None]:
        secret = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": NAME, "namespace": chart.NAMESPACE},
        }
        try:
            apply(json.dumps(secret | {"data": {"key": base64.b64encode(self.key.encode()).decode()}}))
            with uplink(self.url) as url:
                model = {"baseUrl": url, "model": self.model, "apiKeySecret": {"name": NAME, "key": "key"}}
                say(f"==> Adding {self.model} to the chart's models")
                with chart.overridden({"models": {NAME: model}}):
                    yield
        finally:
            forget_key()


def forget_key() -> None:
    kubectl("delete", "secret", NAME, "--namespace", chart.NAMESPACE, "--ignore-not-found")
