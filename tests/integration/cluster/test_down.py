"""A second node, from a copy of hack/, so that the one that the other tests use stays up."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from hack.cluster import lifecycle
from hack.cluster.node.isolation import KUBELET_SETTINGS
from hack.layout import ROOT, TOOLS

START_WITH_A_POD = """
from hack.cluster import images, native
from hack.cluster.kubectl import kubectl
native.start()
kubectl("run", "idle", "--image", images.provide_one("pause", images.STAND_INS["pause"]))
kubectl("wait", "--for=condition=Ready", "pod/idle", "--timeout=120s")
"""


def machine_settings():
    files = (Path("/proc/sys", name) for name in [*KUBELET_SETTINGS, "net/ipv4/ip_forward"])
    return {file: file.read_text() for file in files if file.exists()}


@pytest.fixture
def checkout(cluster):
    """Below /var, which the node covers, and at a path too long for a socket."""
    if lifecycle.uses_kind():
        pytest.skip("this is about the native node")
    with tempfile.TemporaryDirectory(prefix="grantry-" + "long-" * 25, dir="/var/tmp") as folder:
        for part in ("hack", "images"):
            shutil.copytree(ROOT / part, Path(folder, part))
        Path(folder, TOOLS.name).symlink_to(TOOLS)
        yield Path(folder)


def test_down_leaves_no_process_mount_cgroup_or_file(checkout):
    settings = machine_settings()
    try:
        subprocess.run([sys.executable, "-c", START_WITH_A_POD], cwd=checkout, check=True)
        groups = [Path(group) for group in json.loads((checkout / ".cluster/cgroups.json").read_text())]
        members = {pid for file in groups[0].rglob("cgroup.procs") for pid in file.read_text().split()}
        assert "pause\n" in {Path("/proc", pid, "comm").read_text() for pid in members if is_alive(pid)}
    finally:
        subprocess.run([sys.executable, "-m", "hack.cluster", "down"], cwd=checkout, check=True)
    assert not any(map(is_alive, members))
    assert not any(group.exists() for group in groups)
    assert str(checkout) not in Path("/proc/mounts").read_text()
    assert not (checkout / ".cluster").exists()
    assert machine_settings() == settings


def is_alive(pid):
    return Path("/proc", pid, "exe").exists()  # a zombie has none
