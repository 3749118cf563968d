"""How our programs in a pod end: with an exit code and a message that the controller shows."""

import asyncio
import atexit
import gc
import logging
import sys
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from grantry.protocol.containers import EXIT_NO_GATEWAY, EXIT_NOT_ISOLATED, EXIT_TASK_FAULT

TERMINATION_LOG = Path("/dev/termination-log")


class PodError(Exception):
    """A fault of the platform, which another attempt may not meet."""

    exit_code = 1


class NotIsolatedError(PodError):
    exit_code = EXIT_NOT_ISOLATED


class NoGatewayError(PodError):
    exit_code = EXIT_NO_GATEWAY


class TaskFaultError(PodError):
    exit_code = EXIT_TASK_FAULT


def run_program(main: Coroutine[Any, Any, None]) -> None:
    atexit.register(gc.freeze)  # a last collection would take a fifth of a short program's time
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("grantry").setLevel(logging.INFO)
    try:
        asyncio.run(main)
    except PodError as error:
        print(ascii(str(error)), file=sys.stderr)
        with suppress(OSError), TERMINATION_LOG.open("r+", errors="replace") as log:
            log.write(str(error)[:1000])
        sys.exit(error.exit_code)
