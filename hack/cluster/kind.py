"""The cluster on a machine that has Docker. kind brings its own volumes, DNS and NetworkPolicy enforcer."""

import hashlib
from pathlib import Path

from hack import toolchain
from hack.layout import KUBECONFIG, ROOT, STATE, TOOLS
from hack.shell import run, succeeds

KIND = TOOLS / "kind/bin/kind"
MARKER = STATE / "kind"
# One cluster a checkout, so that `make down` never removes another's.
NAME = f"grantry-{hashlib.sha256(bytes(ROOT)).hexdigest()[:6]}"


def docker_answers() -> bool:
    return succeeds("docker", "info")


def obstacle() -> str | None:
    return None if docker_answers() else "the Docker engine that ran the cluster no longer answers"


def install() -> None:
    toolchain.install_conda("kind")


def is_up() -> bool:
    running = ("docker", "ps", "--quiet", "--filter", f"name={NAME}-control-plane")
    return KUBECONFIG.exists() and bool(run(*running).strip())


def start() -> None:
    MARKER.touch()
    run(KIND, "create", "cluster", "--name", NAME, "--kubeconfig", KUBECONFIG, "--wait", "5m")


def stop() -> None:
    if KIND.exists():
        run(KIND, "delete", "cluster", "--name", NAME, "--kubeconfig", KUBECONFIG)


def build(context: Path, containerfile: str, reference: str, arguments: list[str]) -> None:
    run("docker", "build", "--file", context / containerfile, "--tag", reference, *arguments, context)


def is_built(reference: str) -> bool:
    return succeeds("docker", "image", "inspect", reference)


def load(reference: str, alias: str) -> None:
    run("docker", "tag", reference, alias)
    run(KIND, "load", "docker-image", "--name", NAME, reference, alias)


def host_address() -> str:
    """This machine's address on kind's network. Under Docker Desktop that is a virtual machine's."""
    gateways = run(
        "docker", "network", "inspect", "kind", "--format", "{{range .IPAM.Config}}{{.Gateway}} {{end}}"
    )
    return next(address for address in gateways.split() if "." in address)
