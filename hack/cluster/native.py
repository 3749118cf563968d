"""A one-node cluster in private namespaces of this machine, with no Docker, registry or uplink."""

import json
import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import yaml

from hack import toolchain
from hack.cluster.node import cgroups, plan
from hack.cluster.node.policy import TABLE
from hack.layout import KUBECONFIG, ROOT, STATE, TOOLS
from hack.shell import HackError, run, succeeds, wait_until

PROCESS = STATE / "process"
CGROUPS = STATE / "cgroups.json"
LOG = plan.LOGS / "node.log"
PATH = f"{TOOLS}/node/bin:{TOOLS}/clients/bin:{toolchain.SYSTEM_PATH}"
# Debian's package for each program that the node, or the building of its images, takes from the system.
SYSTEM_PROGRAMS = {
    "buildah": "buildah",
    "catatonit": "catatonit",
    "containerd": "containerd",
    "ip": "iproute2",
    "mmdebstrap": "mmdebstrap",
    "nft": "nftables",
}
DEBIAN_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def obstacle() -> str | None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return "no Docker engine answers, and the native node needs Linux on x86-64"
    if os.geteuid() != 0:
        return "no Docker engine answers, and the native node needs root"
    if not succeeds("unshare", "--net", "--mount", "--pid", "--fork", "true"):
        return "no Docker engine answers, and this machine does not allow the namespaces of the native node"
    return None


def install() -> None:
    missing = [
        package for program, package in SYSTEM_PROGRAMS.items() if not shutil.which(program, path=PATH)
    ]
    toolchain.install_debian(missing if DEBIAN_KEYRING.exists() else [*missing, "debian-archive-keyring"])
    toolchain.install_conda("node")


def _identity(pid: int) -> str:
    """A living process's id and start time, which no later process shares."""
    state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return "" if state == "Z" else f"{pid} {fields[18]}"


def _pid() -> int | None:
    try:
        recorded = PROCESS.read_text()
        pid = int(recorded.split()[0])
        return pid if _identity(pid) == recorded else None
    except (FileNotFoundError, ProcessLookupError):
        return None


def is_up() -> bool:
    return _pid() is not None and KUBECONFIG.exists()


def start() -> None:
    for folder in (plan.LOGS, plan.CONFIG, plan.VAR / "tmp"):
        folder.mkdir(parents=True)
    plan.VAR.chmod(0o700)  # it holds the cluster's keys and Secrets
    groups = cgroups.locate(f"grantry-node-{os.getpid()}")
    CGROUPS.write_text(json.dumps([str(group) for group in groups]))
    namespaces = ["--net", "--mount", "--pid", "--uts", "--ipc", "--mount-proc", "--fork", "--kill-child"]
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener, LOG.open("w") as log:
        port = listener.getsockname()[1]
        main = [sys.executable, "-m", "hack.cluster.node", str(listener.fileno())]
        node = subprocess.Popen(
            ["unshare", *namespaces, "catatonit", "--", *main],
            cwd=ROOT,
            env={"PATH": PATH, "HOME": "/var/tmp"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True,
            umask=0o022,
            preexec_fn=lambda: cgroups.enter(groups),
        )
    PROCESS.write_text(_identity(node.pid))
    wait_until(lambda: plan.READY.exists() or node.poll() is not None, f"the node; see {plan.LOGS}", 240)
    if not plan.READY.exists():
        raise HackError(f"The node stopped. Its logs are in {plan.LOGS}.\n{LOG.read_text()[-3000:]}")
    config = yaml.safe_load(plan.ADMIN_KUBECONFIG.read_text())
    config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{port}"
    KUBECONFIG.touch(0o600)
    KUBECONFIG.write_text(yaml.safe_dump(config))


def stop() -> None:
    """The kernel ends a PID namespace's processes with its init, and drops the other namespaces with them."""
    if pid := _pid():
        os.kill(pid, signal.SIGKILL)
    if CGROUPS.exists():
        groups = [Path(group) for group in json.loads(CGROUPS.read_text())]
        wait_until(lambda: cgroups.remove(groups), "the node's processes to end")


def _process() -> Path:
    if (pid := _pid()) is None:
        raise HackError("The node is not running: `make up` starts it.")
    return Path(f"/proc/{pid}")


def _namespace(name: str) -> Path:
    return _process() / "ns" / name


def inside(*command: str) -> list[str]:
    """The command line that runs a command on the node."""
    joined = {"mount": "mnt", "net": "net", "pid": "pid_for_children"}
    flags = [f"--{flag}={_namespace(name)}" for flag, name in joined.items()]
    return ["nsenter", *flags, "env", "-i", f"PATH={PATH}", *command]


def container_pid(container_id: str) -> int:
    """As the node numbers its processes. The id is that of a pod's status."""
    task = f"run/containerd/io.containerd.runtime.v2.task/k8s.io/{container_id.removeprefix('containerd://')}"
    return int((_process() / "root" / task / "init.pid").read_text())


def daemon_pid(program: str) -> int:
    return int((plan.CONFIG / f"{program}.pid").read_text())


def send_signal(pid: int, name: str) -> None:
    """From inside the node, where no id can name another process of this machine."""
    run(*inside("sh", "-c", f"kill -s {name} {pid}"))


def enforce_policies(enabled: bool) -> None:
    if enabled:
        plan.POLICY_OFF.unlink(missing_ok=True)
    else:
        plan.POLICY_OFF.touch()
    listing = inside("nft", "list", "table", *TABLE.split())
    wait_until(lambda: succeeds(*listing) == enabled, "the NetworkPolicy enforcer", 30)


@contextmanager
def listen(address: str, port: int) -> Iterator[socket.socket]:
    """A socket of this process that listens on an address of the node."""

    def create() -> socket.socket:
        with _namespace("net").open() as namespace:
            os.setns(namespace, os.CLONE_NEWNET)
        return socket.create_server((address, port))

    run(*inside("ip", "address", "replace", f"{address}/32", "dev", "lo"))
    with ThreadPoolExecutor(1) as thread:  # only this thread enters the namespace, and it ends here
        listener = thread.submit(create).result()
    with listener:
        yield listener
