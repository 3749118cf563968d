"""Furnish the node's fresh mount, network and host name namespaces. Nothing here shows outside them."""

import socket
from pathlib import Path

from hack.cluster.node import cgroups
from hack.cluster.node.plan import NODE_IP, NODE_NAME, VAR
from hack.layout import ROOT
from hack.shell import run

# The kubelet writes these machine-wide settings unless they already have its values. It gets stand-ins.
KUBELET_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


def isolate_files() -> None:
    cgroups.remount()
    run("mount", "-t", "tmpfs", "tmpfs", "/run")
    run("mount", "--bind", VAR, "/var")
    Path("/var/run").symlink_to("/run")
    if not ROOT.exists():  # a checkout below /var or /run was just covered, but is still the working folder
        ROOT.mkdir(parents=True)
        run("mount", "--no-canonicalize", "--bind", ".", ROOT)
    for name, value in KUBELET_SETTINGS.items():
        setting, stand_in = Path("/proc/sys", name), Path("/run", name.replace("/", "."))
        if setting.exists():
            stand_in.write_text(f"{value}\n")
            run("mount", "--bind", stand_in, setting)
    run("mount", "--make-rshared", "/")


def isolate_network() -> None:
    """Services need a default route. It ends on a bridge with no ports, so there is no way out."""
    socket.sethostname(NODE_NAME)
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    commands = [
        "link set lo up",
        "link add node0 up type bridge",
        f"address add {NODE_IP}/24 dev node0",
        "route add default dev node0",
    ]
    run("ip", "-batch", "-", stdin="\n".join(commands))
