"""Servers under measurement, and what the kernel says that they used."""

import asyncio
import contextlib
import os
import re
import subprocess
import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from hack.layout import ROOT
from tests.support.gateway import listening
from tests.support.postgres import free_port


@dataclass(frozen=True)
class Server:
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        return int(kibibytes) * 1024 / 1e6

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
            await listening(port, process)
        except OSError as error:
            error.add_note(log.read_text()[-3000:])
            raise
        yield Server(port, process.pid)
    finally:
        process.kill()
        process.wait()


def stand_in(folder: Path, *arguments: str) -> contextlib.AbstractAsyncContextManager[Server]:
    return serving(
        folder, sys.executable, "-m", "hack.bench.stand_ins", *arguments, env={"PYTHONPATH": str(ROOT)}
    )
