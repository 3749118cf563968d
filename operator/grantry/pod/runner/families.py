"""Finds the processes that belong to a command, and the CPU time that they have used."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

_TICKS = os.sysconf("SC_CLK_TCK")
# Fields of /proc/PID/stat, counted from after the name. The ticks include those of reaped children.
_PARENT, _SESSION, _CPU_TICKS = 1, 3, slice(11, 15)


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
            children.setdefault(int(fields[_PARENT]), []).append(pid)
            sessions.setdefault(int(fields[_SESSION]), []).append(pid)
            seconds[pid] = sum(map(int, fields[_CPU_TICKS])) / _TICKS
    found: dict[int, dict[int, float]] = {}
    for leader in leaders:
        family, unvisited = found.setdefault(leader, {}), list(sessions.get(leader, []))
        while unvisited:
            if (pid := unvisited.pop()) not in family:
                family[pid] = seconds[pid]
                unvisited += children.get(pid, [])
    return found
