"""The duties of a container's first process: to start and reap the others, and to be out of their reach."""

from __future__ import annotations

import ctypes
import fcntl
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NamedTuple

from .families import families

COMMAND_PREFIX = "GRANTRY_SET_"  # stripped here, so that such variables reach commands but cannot steer us
NOT_STARTED = 127

_PR_SET_DUMPABLE = 4
_CHUNK = 2**16
_AWAITED = {signal.SIGCHLD, signal.SIGTERM}


class Ending(NamedTuple):
    exit_code: int
    killed: bool = False
    started: bool = True


def shell(script: str) -> list[str]:
    return [shutil.which("bash") or shutil.which("sh") or "sh", "-c", script]


def _environment(extra: dict[str, str]) -> dict[str, str]:
    env: dict[str, str] = {}
    chosen: dict[str, str] = {}  # by the run's `agent.env`, which has the last word
    for name, value in os.environ.items():
        if name.startswith(COMMAND_PREFIX):
            chosen[name[len(COMMAND_PREFIX) :]] = value
        else:
            env[name] = value
    env["PATH"] = f"{env.get('HOME', '')}/.local/bin:{env.get('PATH', os.defpath)}"
    return {**env, **extra, **chosen}


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:
        pipe.write(data)


def _already_written(pipe: IO[bytes]) -> bytes:
    (length,) = struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))
    return os.read(pipe.fileno(), length) if length else b""


def _discard(pipe: IO[bytes]) -> None:
    with pipe:
        while os.read(pipe.fileno(), _CHUNK):
            pass


class Processes:
    """Make one, before any thread starts."""

    def __init__(self) -> None:
        # Otherwise commands, which share our user, could trace us or write to our memory and descriptors.
        if ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0):
            raise OSError("could not make the runner non-dumpable")
        # The kernel drops signals from inside the container for which its first process has no handler.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
        self._lock = threading.Lock()
        self._waiting: dict[int, tuple[subprocess.Popen[bytes], socket.socket]] = {}
        self._jobs: dict[int, int] = {}  # by the id of the first process
        threading.Thread(target=self._await_signals, daemon=True).start()

    def _await_signals(self) -> None:
        while True:
            received = signal.sigwaitinfo(_AWAITED)
            if received.si_signo == signal.SIGCHLD:
                self._reap()
            elif os.getpid() != 1 or (received.si_pid, received.si_code) == (0, 0):  # from the kubelet
                self.kill_all()
                os._exit(128 + signal.SIGTERM)

    def _reap(self) -> None:
        with self._lock, suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if not pid:
                    return
                if pid in self._waiting:
                    child, ended = self._waiting.pop(pid)
                    self._jobs.pop(pid, None)
                    signalled = os.WIFSIGNALED(status)
                    child.returncode = 128 + os.WTERMSIG(status) if signalled else os.WEXITSTATUS(status)
                    ended.close()

    def kill_all(self) -> None:
        """In a container, every other process; anywhere else, only the commands that are still running."""
        with self._lock:
            # To `kill`, -1 is every process but the caller, and any other negative number is a group.
            for target in [-1] if os.getpid() == 1 else [-pid for pid in self._waiting]:
                with suppress(ProcessLookupError):
                    os.kill(target, signal.SIGKILL)

    def cpu_seconds(self) -> dict[int, float]:
        """Of each job that is running."""
        with self._lock:
            jobs = dict(self._jobs)
        return {jobs[leader]: sum(family.values()) for leader, family in families(jobs).items()}

    def run(
        self,
        argv: list[str],
        folder: str,
        on_output: Callable[[bytes], None],
        *,
        stdin: bytes = b"",
        env: dict[str, str] | None = None,
        seconds: float | None = None,
        stop: socket.socket | None = None,
        job: int | None = None,
    ) -> Ending:
        """Kills the command when its time runs out, or when `stop` becomes readable."""
        ended, notifier = socket.socketpair()
        with ended, notifier:
            try:
                with self._lock:
                    child = subprocess.Popen(
                        argv,
                        cwd=folder,
                        env=_environment(env or {}),
                        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                        stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT,
                        start_new_session=True,
                        preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, []),
                    )
                    self._waiting[child.pid] = child, notifier
                    if job:
                        self._jobs[child.pid] = job
            except (OSError, ValueError) as error:
                on_output(f"Could not start {argv[0]}: {error}\n".encode(errors="replace"))
                return Ending(NOT_STARTED, started=False)
            assert child.stdout
            if child.stdin:
                threading.Thread(target=_feed, args=(child.stdin, stdin), daemon=True).start()
            finished = False
            try:
                finished = _relay(child.stdout, on_output, ended, stop, seconds)
            finally:
                if not finished:
                    _kill_family(child.pid)
                ended.recv(1)  # until it is reaped
            if last := _already_written(child.stdout):
                on_output(last)
            # Background jobs may still hold the pipe. They must neither delay the answer nor die of SIGPIPE.
            threading.Thread(target=_discard, args=(child.stdout,), daemon=True).start()
            return Ending(child.returncode, killed=not finished)


def _kill_family(leader: int) -> None:
    """Wider than its process group, which `timeout` and shells with job control leave."""
    family = families([leader])[leader]  # first, while parents still lead to their children
    for target in (-leader, *family):
        with suppress(OSError):
            os.kill(target, signal.SIGKILL)


def _relay(
    pipe: IO[bytes],
    on_output: Callable[[bytes], None],
    ended: socket.socket,
    stop: socket.socket | None,
    seconds: float | None,
) -> bool:
    """Passes output on until the command ends (True) or must be stopped (False)."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    poller = select.poll()
    for source in (pipe, ended, stop):
        if source:
            poller.register(source, select.POLLIN)
    while time.monotonic() < deadline:
        ready = dict(poller.poll(1000 * min(60, max(0, deadline - time.monotonic()))))
        if ended.fileno() in ready:
            return True
        if stop and stop.fileno() in ready:
            return False
        if pipe.fileno() in ready:
            if chunk := os.read(pipe.fileno(), _CHUNK):
                on_output(chunk)
            else:
                poller.unregister(pipe)
    return False
