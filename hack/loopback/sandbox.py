"""The sandbox's runner as a local process, laid out as the gate lays it out."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from grantry.pod.gate import install_runner
from grantry.pod.runner.clock import mark_start
from hack.loopback.ports import free_port

PYTHON = sys.executable


def is_running(pid: int | str) -> bool:
    status = Path(f"/proc/{int(pid)}/status")
    return status.exists() and "zombie" not in status.read_text()


@dataclass
class Runner:
    folder: Path
    port: int = 0
    server: subprocess.Popen[bytes] | None = None

    def __post_init__(self) -> None:
        self.workspace, self.home, self.state = (
            self.folder / name for name in ("workspace", "home", "state")
        )
        for folder in (self.workspace, self.home, self.state):
            folder.mkdir()
        install_runner(self.folder / "lib")
        mark_start(self.folder)
        self.env = {"PATH": os.environ["PATH"], "WORKSPACE": str(self.workspace), "HOME": str(self.home)}
        self.command: list[str | Path] = [PYTHON, "-I", "-S", self.folder / "lib"]

    def step(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [*self.command, "step", "--name=The step", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True)

    def start(self, *flags: str) -> None:
        self.port = self.port or free_port()
        self.server = subprocess.Popen([*self.command, "serve", f"--port={self.port}", *flags], env=self.env)

    def stop(self) -> None:
        assert self.server
        self.server.terminate()
        self.server.wait()

    @contextlib.contextmanager
    def serving(self, *flags: str) -> Iterator[Self]:
        self.start(*flags)
        try:
            yield self
        finally:
            self.stop()
