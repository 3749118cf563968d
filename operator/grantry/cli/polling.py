"""Waiting for the controller."""

import time
from collections.abc import Iterator


def polls(seconds: float, pause: float = 0.5) -> Iterator[None]:
    """Yields at once, and then after each pause, until the time is up."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        yield
