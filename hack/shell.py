"""Running programs, waiting for them and reporting on it. Standard library only, Python 3.9 and later."""

from __future__ import annotations

import fcntl
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hack.layout import TOOLS


class HackError(Exception):
    """A failure that the user reads as a message, not as a traceback."""


def run(*command: str | Path, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """Return what the command prints; `env` adds to the environment."""
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, env=environment(env))
    if done.returncode:
        output = (done.stdout[-3000:] + done.stderr[-3000:]).strip()
        raise HackError(f"{shlex.join(words)} exited with {done.returncode}:\n{output}")
    return done.stdout


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    return {**os.environ, **(extra or {})}


def succeeds(*command: str | Path) -> bool:
    try:
        run(*command)
    except (HackError, FileNotFoundError):
        return False
    return True


def wait_until(ready: Callable[[], object], what: str, timeout: float = 120) -> None:
    deadline = time.monotonic() + timeout
    while not ready():
        if time.monotonic() > deadline:
            raise HackError(f"Waited {timeout:g} s for {what}.")
        time.sleep(0.2)


def say(message: str) -> None:
    print(f"{message}\n", end="", file=sys.stderr, flush=True)  # one write, so that threads do not interleave


@contextmanager
def step(title: str) -> Iterator[None]:
    say(f"==> {title}")
    started = time.monotonic()
    yield
    say(f"    {title}: {time.monotonic() - started:.0f} s")


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    """Keep every other process and thread of this checkout out of the section of the same name."""
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def plain_errors() -> Iterator[None]:
    """For a command's main. Being told to end is treated like Ctrl-C, so that clean-up still runs."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        yield
    except HackError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
