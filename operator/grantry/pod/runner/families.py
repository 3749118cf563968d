"""Finds the processes that belong to a command, and the CPU time that they have used."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_TICKS = os.sysconf("SC_CLK_TCK")


def families(leaders: Collection[int]) -> dict[int, dict[int, float]]:
    """For each leader, the CPU seconds of each process in its session or descended from one that is.

    Neither is enough alone: an orphan keeps only its session, and torchrun's workers start their own.
    """
    children: dict[int, list[int]] = {}
    sessions: dict[int, list[int]] = {}
    seconds: dict[int, float] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, IndexError):
            pid, fields = int(name), Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()
            children.setdefault(int(fields[1]), []).append(pid)
            sessions.setdefault(int(fields[3]), []).append(pid)
            seconds[pid] = sum(map(int, fields[11:15])) / _TICKS  # with that of the children it has reaped
    found: dict[int, dict[int, float]] = {}
    for leader in leaders:
        family, unvisited = found.setdefault(leader, {}), list(sessions.get(leader, []))
        while unvisited:
            if (pid := unvisited.pop()) not in family:
                family[pid] = seconds[pid]
                unvisited += children.get(pid, [])
    return found
