"""Drives a server with wrk."""

import asyncio
import secrets
from dataclasses import dataclass
from pathlib import Path

from hack.bench.processes import Server
from hack.bench.stand_ins import MODEL
from hack.shell import HackError, run

CONVERSATIONS = 32


@dataclass(frozen=True)
class Load:
    connections: int
    body_bytes: int
    turn_bytes: int
    stream: bool = False


@dataclass(frozen=True)
class Result:
    answered: int
    per_second: float
    median_ms: float
    cpu_ms: float  # of the server's process, for each request


async def drive(server: Server, tokens: list[str], load: Load, seconds: int) -> Result:
    options = "--threads=1", f"--connections={load.connections}", f"--duration={seconds}", "--timeout=60"
    script = f"--script={Path(__file__).with_name('conversations.lua')}"
    shape = MODEL, str(load.body_bytes), str(load.turn_bytes), str(load.stream).lower(), secrets.token_hex(4)
    before = server.cpu_seconds()
    output = await asyncio.to_thread(run, "wrk", *options, script, server.url, "--", *shape, *tokens)
    await server.rest()
    answered, failed, elapsed, median_ms = map(float, output.splitlines()[-1].split())
    if failed:
        raise HackError(f"{failed:.0f} requests failed under {load}:\n{output}")
    # Requests that were under way at the end count as answered, which favours the slower server.
    served = answered + load.connections
    return Result(int(answered), served / elapsed, median_ms, (server.cpu_seconds() - before) * 1000 / served)
