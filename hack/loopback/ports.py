"""Choosing a port on loopback, and waiting for its server."""

import contextlib
import functools
import itertools
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

_START_SECONDS = 120


@functools.cache
def _block() -> tuple[socket.socket, Iterator[int]]:
    """Ports below those that the kernel hands out. The socket holds the first, which keeps others away."""
    holder = socket.socket()
    for first in range(12_000, 32_000, 1000):
        with contextlib.suppress(OSError):
            holder.bind(("127.0.0.1", first))
            return holder, itertools.cycle(range(first + 1, first + 1000))
    raise OSError("no block of ports is free")


def free_port() -> int:
    """Between the choice of a port and its server's start, nothing else is given it."""
    for port in itertools.islice(_block()[1], 1000):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("no port is free")


def wait_for_port(port: int, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        if time.monotonic() > deadline:
            raise TimeoutError(f"{process.args!r} did not listen within {_START_SECONDS} s")
        time.sleep(0.05)
    raise ChildProcessError(f"{process.args!r} ended with {process.returncode} before it listened")


@contextlib.contextmanager
def listening(
    command: Sequence[str | Path], port: int, environment: dict[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """Runs the command, and yields its process once the port answers."""
    with subprocess.Popen(command, env=environment) as process:
        try:
            wait_for_port(port, process)
            yield process
        finally:
            process.kill()
