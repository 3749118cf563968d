"""Runs one command to its end, as an init container: a task's setup, or a part of its grader."""

from __future__ import annotations

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from .capture import Capture
from .processes import Processes

EXIT_TASK_FAULT = 81  # as in protocol/containers.py, which the task's image does not have
TERMINATION_LOG = Path("/dev/termination-log")
OUTPUT_BYTES = 32_000
MESSAGE_BYTES = 1500  # the kubelet divides 12 KiB among a pod's containers, and cuts off the start


def step(name: str, argv: list[str], folder: str, seconds: float, report: Path | None) -> int:
    processes, capture, began = Processes(), Capture(OUTPUT_BYTES), time.monotonic()

    def on_output(chunk: bytes) -> None:
        capture.add(chunk)
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()

    exit_code, timed_out, started = processes.run(argv, folder, on_output, seconds=seconds)
    processes.kill_all()
    if report:
        outcome = {"started": started, "exitCode": exit_code, "timedOut": timed_out}
        _publish(report, {**outcome, "seconds": time.monotonic() - began, "output": capture.text()})
    elif exit_code or timed_out:
        fault = f"did not end within {seconds:.0f}s" if timed_out else f"exited with {exit_code}"
        tail = capture.text().encode()[-MESSAGE_BYTES:].decode(errors="ignore").strip()
        message = f"{name} {fault}. " + (f"Its output ends:\n{tail}" if tail else "It printed nothing.")
        print(message, file=sys.stderr)
        with suppress(OSError), TERMINATION_LOG.open("r+b") as log:
            log.write(message.encode())
            log.truncate()
        return EXIT_TASK_FAULT
    return 0


def _publish(report: Path, content: dict[str, object]) -> None:
    """By a rename, which replaces any link or FIFO that the command left under the report's name."""
    descriptor, draft = tempfile.mkstemp(dir=report.parent)
    with os.fdopen(descriptor, "w") as file:
        json.dump(content, file)
    Path(draft).replace(report)
