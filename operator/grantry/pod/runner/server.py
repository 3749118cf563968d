"""The sandbox's command server.

It holds its port for as long as the container lives, so no command can answer in its place.
"""

from __future__ import annotations

import json
import os
import shutil
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import wire
from .gpus import Gpus
from .processes import Processes, shell


def serve(port: int, has_gpus: bool) -> None:
    processes, gpus = Processes(), Gpus(has_gpus)
    listener = socket.create_server(("127.0.0.1", port))
    while True:
        try:
            connection, _ = listener.accept()
            threading.Thread(target=_answer, args=(connection, processes, gpus), daemon=True).start()
        except (OSError, RuntimeError):  # commands have used up the descriptors or the processes
            time.sleep(0.1)


def _answer(connection: socket.socket, processes: Processes, gpus: Gpus) -> None:
    with suppress(OSError), connection, connection.makefile("rb") as reader:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        header = reader.read(wire.HEADER.size)
        if len(header) == wire.HEADER.size and header.startswith(wire.REQUEST):
            request = json.loads(reader.read(wire.HEADER.unpack(header)[1]))
            result = _perform(request, connection, processes, gpus)
            connection.sendall(wire.frame(wire.EXIT, json.dumps(result).encode()))


def _perform(
    request: dict[str, Any], connection: socket.socket, processes: Processes, gpus: Gpus
) -> dict[str, Any]:
    if request["kind"] == "halt":
        processes.kill_all()
        return {"exitCode": 0}
    if request["kind"] == "probe":
        return {"exitCode": 0, "cpuSeconds": processes.cpu_seconds(), "gpuUtilization": gpus.utilization()}
    argv, job = request["argv"], request["job"]
    # Commands can connect too, and what they call a job would come back to the recorder in a probe.
    if type(job) is not int or not 0 < job < 2**31:
        job = None
    if request["kind"] == "shell":
        argv = shell(*argv)
    elif request["kind"] == "edit":  # in a child, which can be killed if the path is a FIFO or endless
        argv = [sys.executable, "-I", "-S", sys.argv[0], "edit"]
    if job and shutil.which("stdbuf"):  # C programs hold back what they print to a pipe
        argv = ["stdbuf", "-oL", *argv]

    def on_output(chunk: bytes) -> None:
        if job:
            _log(job, chunk)
        connection.sendall(wire.frame(wire.OUTPUT, chunk))

    with gpus.watch() as uses:
        ending = processes.run(
            argv,
            os.environ["WORKSPACE"],
            on_output,
            stdin=request["stdin"].encode(errors="replace"),
            env=request["env"],
            stop=connection,
            job=job,
        )
    return {"exitCode": ending.exit_code, "stopped": ending.killed, "gpus": uses}


def _log(job: int, chunk: bytes) -> None:
    """A whole copy for the model to search. Commands may have filled the disk, or put a FIFO in its place."""
    path = Path(wire.JOB_LOG.format(job)).expanduser()
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        with open(path, "ab", buffering=0, opener=_without_blocking) as log:
            log.write(chunk)


def _without_blocking(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NONBLOCK, 0o644)
