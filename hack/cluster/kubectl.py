"""kubectl and helm, aimed at the local cluster and at no other."""

import json
from pathlib import Path
from typing import Any

from hack.layout import KUBECONFIG, STATE, TOOLS
from hack.shell import run

Object = dict[str, Any]
KUBECTL = TOOLS / "clients/bin/kubectl"
HELM = TOOLS / "clients/bin/helm"
ENVIRONMENT = {"KUBECONFIG": str(KUBECONFIG), "KUBECACHEDIR": str(STATE / "cache")}


def kubectl(*arguments: str | Path, stdin: str = "") -> str:
    return run(KUBECTL, *arguments, stdin=stdin, env=ENVIRONMENT)


def helm(*arguments: str | Path, stdin: str = "") -> str:
    return run(HELM, *arguments, stdin=stdin, env=ENVIRONMENT)


def items(*arguments: str) -> list[Object]:
    """The objects that `kubectl get` lists."""
    found: list[Object] = json.loads(kubectl("get", *arguments, "--output", "json"))["items"]
    return found


def apply(manifests: str) -> None:
    """On the server's side, which leaves no copy of a Secret in an annotation."""
    kubectl("apply", "--server-side", "--force-conflicts", "--filename", "-", stdin=manifests)
