"""Servers under measurement, and what the kernel says that they used."""

import asyncio
import contextlib
import os
import re
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from hack.layout import ROOT
from hack.loopback.ports import free_port, wait_for_port

# The peak that wait4 gives starts at the parent's, so the plugin leaves its own behind, in `./status`.
MEASURED_PLUGIN = """
import atexit, runpy, shutil
atexit.register(shutil.copyfile, "/proc/self/status", "status")
runpy.run_module("grantry.cli", run_name="__main__")
"""


def peak_megabytes(status: Path) -> float:
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", status.read_text())
    return int(kibibytes) * 1024 / 1e6


@dataclass(frozen=True)
class Process:
    pid: int

    def _seconds(self, *places: int) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(int(fields[place]) for place in places) / os.sysconf("SC_CLK_TCK")

    def cpu_seconds(self) -> float:
        """With that of its children that have ended."""
        return self._seconds(11, 12, 13, 14)

    def family_cpu_seconds(self) -> float:
        """With that of all its children."""
        total = self.cpu_seconds()
        for child in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
            with contextlib.suppress(OSError):
                total += Process(int(child)).cpu_seconds()
        return total

    def started_at(self) -> float:
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + self._seconds(19)

    def peak_megabytes(self) -> float:
        return peak_megabytes(Path(f"/proc/{self.pid}/status"))


@dataclass(frozen=True)
class Server(Process):
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    async def rest(self) -> None:
        """Waits out the work that a load left behind, which would slow the next."""
        before = -1.0
        while (now := self.cpu_seconds()) - before > 0.015:
            before = now
            await asyncio.sleep(0.3)


@contextlib.asynccontextmanager
async def serving(folder: Path, *command: str | Path, env: dict[str, str]) -> AsyncIterator[Server]:
    """Runs a command that takes `--port`, with no environment but `env`."""
    port = free_port()
    log = folder / f"{port}.log"
    with log.open("wb") as output:
        words = [*map(str, command), f"--port={port}"]
        process = subprocess.Popen(words, env=env, cwd=folder, stdout=output, stderr=output)  # noqa: ASYNC220
    try:
        try:
            await asyncio.to_thread(wait_for_port, port, process)
        except OSError as error:
            error.add_note(log.read_text()[-3000:])
            raise
        yield Server(process.pid, port)
    finally:
        process.kill()
        process.wait()


def stand_in(folder: Path, *arguments: str) -> contextlib.AbstractAsyncContextManager[Server]:
    return serving(
        folder, sys.executable, "-m", "hack.bench.stand_ins", *arguments, env={"PYTHONPATH": str(ROOT)}
    )
