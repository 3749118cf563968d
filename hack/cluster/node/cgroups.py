"""Cgroups for the node, below the caller's, so that the caller's limits hold for every pod."""

import os
from pathlib import Path

from hack.shell import HackError, run

MOUNT = Path("/sys/fs/cgroup")
NEEDED = {"cpu", "memory", "pids"}
CLONE_NEWCGROUP = 0x02000000  # missing from `os` in builds of Python against old kernel headers


def unified() -> bool:
    return (MOUNT / "cgroup.controllers").exists()


def memberships() -> dict[str, str]:
    """This process's cgroup by hierarchy, as in {"cpu,cpuacct": "user.slice"}. Version 2 is named ""."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {controllers: path.lstrip("/") for _, controllers, path in lines}


def _hierarchies() -> dict[str, Path]:
    return {name: MOUNT / name.removeprefix("name=") for name in memberships() if name}


def delegating_parent(own: Path, top: Path) -> Path:
    """In version 2 a cgroup that holds processes cannot hand controllers down: take the nearest that can."""
    for group in (own, *own.parents):
        if set((group / "cgroup.subtree_control").read_text().split()) >= NEEDED:
            return group
        limits = (group / "memory.max", group / "cpu.max")
        if group == top or any(file.exists() and not file.read_text().startswith("max") for file in limits):
            break
    raise HackError(
        f"The node cannot nest within the limits of {own}: it needs delegated cgroup controllers."
    )


def locate(name: str) -> list[Path]:
    """Where the node's cgroups belong."""
    own = memberships()
    if unified():
        return [delegating_parent(MOUNT / own[""], MOUNT) / name]
    parents = (top / own[hierarchy] for hierarchy, top in _hierarchies().items())
    return [parent / name for parent in parents if parent.is_dir()]


def enter(groups: list[Path]) -> None:
    """Make the cgroups, and make them the root of what this process and its children see."""
    for group in groups:
        group.mkdir()
        for file in ("cpuset.cpus", "cpuset.mems"):  # version 1 starts them empty
            if not unified() and (group / file).exists():
                (group / file).write_text((group.parent / file).read_text())
        (group / "cgroup.procs").write_text("0")
    os.unshare(CLONE_NEWCGROUP)
    if unified():
        (root,) = groups
        (root / "daemons").mkdir()
        (root / "daemons/cgroup.procs").write_text("0")
        controllers = (root / "cgroup.controllers").read_text().split()
        (root / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in controllers))


def remount() -> None:
    """Inside the node: replace /sys with one that shows only the node's network and cgroups."""
    version_2 = unified()
    run("mount", "-t", "sysfs", "sysfs", "/sys")
    if version_2:
        run("mount", "-t", "cgroup2", "cgroup2", MOUNT)
        return
    run("mount", "-t", "tmpfs", "tmpfs", MOUNT)
    for hierarchy, top in _hierarchies().items():
        top.mkdir()
        run("mount", "-t", "cgroup", "-o", hierarchy.replace("name=", "none,name="), "cgroup", top)
        if "," in hierarchy:
            for controller in hierarchy.split(","):
                (MOUNT / controller).symlink_to(top)


def remove(groups: list[Path]) -> bool:
    """False while a process is still on its way out."""
    try:
        for group in groups:
            for folder, _, _ in group.walk(top_down=False):
                folder.rmdir()
    except OSError:
        return False
    return True
