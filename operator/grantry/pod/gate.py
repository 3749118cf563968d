"""Holds a pod back until its NetworkPolicy is seen to work, then lays out the runner."""

import asyncio
import importlib.util
import shutil
import socket
import time
from pathlib import Path

from grantry.pod.program import NoGatewayError, NotIsolatedError
from grantry.pod.runner.clock import mark_start
from grantry.protocol.doors import CANARY_PORT, GATEWAY_HOST, GATEWAY_PORT
from grantry.protocol.mounts import RUNNER, TOOLS

ROUNDS = 3
CANARY_PATIENCE = 20  # a network plugin may apply a policy some time after the pod starts
GATEWAY_PATIENCE = 60
SHORTEST_WAIT = 0.15

type Address = tuple[str, int]


def _connect_time(address: Address, timeout: float) -> float | None:
    began = time.monotonic()
    try:
        socket.create_connection(address, timeout).close()
    except OSError:
        return None
    return time.monotonic() - began


def wait_until_confined(
    gateway: Address = (GATEWAY_HOST, GATEWAY_PORT),
    canary: Address = (GATEWAY_HOST, CANARY_PORT),
    canary_patience: float = CANARY_PATIENCE,
    gateway_patience: float = GATEWAY_PATIENCE,
) -> None:
    """Silence from the canary proves something only between two answers from the same pods' other port."""
    began, rounds = time.monotonic(), 0
    while rounds < ROUNDS:
        waited = time.monotonic() - began
        latency = _connect_time(gateway, 2)
        if latency is not None and _connect_time(canary, max(SHORTEST_WAIT, 4 * latency)) is not None:
            if waited >= canary_patience:
                raise NotIsolatedError(
                    f"NetworkPolicy is not enforced: after {waited:.0f}s the pod could still reach the "
                    f"gateway's canary port {canary[1]}, which its policy denies. "
                    "Install a network plugin that enforces NetworkPolicy."
                )
        elif latency is not None and _connect_time(gateway, 2) is not None:
            rounds += 1
            time.sleep(0.02)
            continue
        elif waited >= gateway_patience:
            raise NoGatewayError(
                f"The gateway did not answer at {gateway[0]}:{gateway[1]} for {waited:.0f}s."
            )
        rounds = 0
        time.sleep(0.2)


def install_runner(folder: Path) -> None:
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(__file__).with_name("runner"), folder / "runner", ignore=ignore, dirs_exist_ok=True)
    (folder / "__main__.py").write_text("from runner.cli import main\n\nmain()\n")
    if (nvml := importlib.util.find_spec("pynvml")) and nvml.origin:
        shutil.copy(nvml.origin, folder)


async def pass_gate() -> None:
    """For a pod in which an image of the task's follows."""
    mark_start(Path(TOOLS))
    await asyncio.to_thread(wait_until_confined)
    install_runner(Path(RUNNER))
