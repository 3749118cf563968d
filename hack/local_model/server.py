"""Runs llama.cpp behind a meter, which notes the usage that llama.cpp reports in each answer."""

import asyncio
import json
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
from aiohttp import web

from hack.local_model.install import SERVER, WEIGHTS
from hack.shell import HackError, succeeds

CONTEXT_WINDOW = 8192
SLOTS = 2
LOG = WEIGHTS.with_name("server.log")


@dataclass(frozen=True)
class Usage:
    fresh: int
    cached: int
    output: int


@dataclass
class Meter:
    llama: aiohttp.ClientSession
    url: str = ""
    answers: list[Usage] = field(default_factory=list)
    busy: int = 0

    async def relay(self, request: web.Request) -> web.Response:
        """Waits for the whole answer, even if the caller leaves."""
        self.busy += 1
        try:
            async with self.llama.post(request.path, json=await request.json()) as answer:
                body = await answer.read()
        finally:
            self.busy -= 1
        for line in body.splitlines():  # one JSON object, or a stream of events
            if line.endswith(b"}") and (usage := json.loads(line.removeprefix(b"data: ")).get("usage")):
                cached = usage["prompt_tokens_details"]["cached_tokens"]
                self.answers.append(
                    Usage(usage["prompt_tokens"] - cached, cached, usage["completion_tokens"])
                )
        return web.Response(status=answer.status, body=body, content_type=answer.content_type)

    async def counter(self, name: str) -> int:
        """One of llama.cpp's own running totals."""
        async with self.llama.get("/metrics") as answer:
            lines = (await answer.text()).splitlines()
        return next(round(float(line.split()[1])) for line in lines if line.startswith(f"llamacpp:{name} "))


async def _is_ready(llama: aiohttp.ClientSession) -> bool:
    with suppress(aiohttp.ClientConnectionError):
        async with llama.get("/health") as answer:
            return answer.ok
    return False


def _start(socket: Path) -> subprocess.Popen[bytes]:
    """With no environment and, where the machine allows, no network."""
    sealed = ["unshare", "--net"] if succeeds("unshare", "--net", "true") else []
    options = f"--offline --metrics --no-ui --poll 0 --parallel {SLOTS} --ctx-size {SLOTS * CONTEXT_WINDOW}"
    # conda-forge's build has no instructions for 16-bit floats, and is much faster without them.
    options += " --flash-attn off --cache-type-k f32 --cache-type-v f32"
    command = [*sealed, str(SERVER), "--model", str(WEIGHTS), "--host", str(socket), *options.split()]
    with LOG.open("w") as log:
        return subprocess.Popen(command, env={}, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


@asynccontextmanager
async def serve() -> AsyncIterator[Meter]:
    """The meter's `url` is an OpenAI base URL on this machine's loopback."""
    with tempfile.TemporaryDirectory() as folder, _start(socket := Path(folder, "llama.sock")) as process:
        connector, patient = aiohttp.UnixConnector(str(socket), force_close=True), aiohttp.ClientTimeout()
        meter = Meter(aiohttp.ClientSession("http://llama", connector=connector, timeout=patient))
        app = web.Application()
        app.router.add_post("/v1/chat/completions", meter.relay)
        runner = web.AppRunner(app, shutdown_timeout=1)
        await runner.setup()
        try:
            while not await _is_ready(meter.llama):
                if process.poll() is not None:
                    raise HackError(f"llama.cpp stopped; see {LOG}")
                await asyncio.sleep(0.2)
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            meter.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
            yield meter
        finally:
            process.kill()
            await runner.cleanup()
            await meter.llama.close()
