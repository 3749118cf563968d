"""Start and stop whichever kind of cluster this machine can run."""

import json
import shutil
from functools import cache

from hack import toolchain
from hack.cluster import kind, native
from hack.cluster.kubectl import HELM, KUBECTL, items, kubectl
from hack.layout import STATE
from hack.shell import HackError, exclusively, step

GPUS = {"nvidia.com/gpu": "8"}


@cache
def uses_kind() -> bool:
    """A cluster stays what it was started as, even if Docker has come or gone since."""
    return kind.MARKER.exists() or (not native.CGROUPS.exists() and kind.docker_answers())


def obstacle() -> str | None:
    """Why this machine cannot run a cluster, if it cannot."""
    return kind.obstacle() if uses_kind() else native.obstacle()


def is_up() -> bool:
    return kind.is_up() if uses_kind() else native.is_up()


def start() -> None:
    """Unless it is up already."""
    if reason := obstacle():
        raise HackError(f"This machine cannot run the cluster: {reason}.")
    backend = kind if uses_kind() else native
    with exclusively("cluster"):
        toolchain.install_conda("clients")
        backend.install()
        if is_up():
            return
        _remove()  # whatever a crash or a reboot left
        with step("Starting the cluster"):
            (STATE / "bin").mkdir(parents=True)
            for client in (KUBECTL, HELM):
                (STATE / "bin" / client.name).symlink_to(client)
            backend.start()
            _advertise_gpus()


def stop() -> None:
    with exclusively("cluster"):
        _remove()


def _remove() -> None:
    if STATE.exists():
        (kind if uses_kind() else native).stop()
        shutil.rmtree(STATE)


def _advertise_gpus() -> None:
    """Scheduling and quotas are then real. There are no devices."""
    patch = json.dumps({"status": {"capacity": GPUS, "allocatable": GPUS}})
    (node,) = items("nodes")
    kubectl(
        "patch", "node", node["metadata"]["name"], "--subresource=status", "--type=merge", "--patch", patch
    )
