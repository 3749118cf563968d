"""Runs mitmproxy with Grantry's guard and none of the addons that a person at a desk would want."""

import asyncio
import contextlib
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi
from mitmproxy.addons.core import Core
from mitmproxy.addons.disable_h2c import DisableH2C
from mitmproxy.addons.errorcheck import ErrorCheck
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.addons.tlsconfig import TlsConfig
from mitmproxy.master import Master
from mitmproxy.options import Options
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from grantry.api.settings import Settings
from grantry.configuration import allow_many_sockets
from grantry.egress.guard import Guard
from grantry.egress.signing import Signer
from grantry.store.database import connect

_DRAIN_SECONDS = 20


def _write_certificates(config: Path, scratch: Path) -> None:
    """In the forms that mitmproxy reads: its authority in one file, and all that it trusts in another."""

    def join(name: str, *parts: Path) -> None:
        (scratch / name).write_text("\n".join(part.read_text("utf-8-sig") for part in parts))

    join("mitmproxy-ca.pem", config / "ca/tls.key", config / "ca/tls.crt")
    join("trusted.pem", Path(certifi.where()), *config.glob("extra-ca.crt"))


async def _report_health(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Answered by the proxy's own event loop, so that the probe fails if the loop is stuck."""
    unfinished = (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError)
    with contextlib.closing(writer), contextlib.suppress(*unfinished):
        request = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 10)
        body = generate_latest() if request.startswith(b"GET /metrics") else b"ok\n"
        writer.write(f"HTTP/1.0 200 OK\r\nContent-Type: {CONTENT_TYPE_LATEST}\r\n\r\n".encode() + body)


class _Lifetime:
    """Healthy once the proxy listens. On SIGTERM, gives the downloads under way a while to finish."""

    def __init__(self, master: Master, guard: Guard, health_port: int) -> None:
        self._master, self._guard, self._health_port = master, guard, health_port

    async def running(self) -> None:
        host = self._master.options.listen_host or None
        self._health = await asyncio.start_server(_report_health, host, self._health_port)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._master.shutdown)

    async def done(self) -> None:
        for _ in range(_DRAIN_SECONDS * 10):
            if not self._guard.sessions:
                return
            await asyncio.sleep(0.1)


async def serve(settings: Settings, config: Path, host: str, port: int, health_port: int) -> None:
    """`config` is the folder with ca/, tokens/ and any extra-ca.crt."""
    allow_many_sockets()
    server = Proxyserver()
    guard = Guard(await connect(), settings.egress, Signer(settings.egress, config / "tokens"), server)
    with TemporaryDirectory() as scratch:
        _write_certificates(config, Path(scratch))
        master = Master(Options(confdir=scratch, listen_host=host, listen_port=port))
        addons = guard, Core(), ErrorCheck(), server, DisableH2C(), TlsConfig()
        master.addons.add(*addons, _Lifetime(master, guard, health_port))
        master.options.update(
            connection_strategy="lazy",  # no connection before a request is allowed
            # Only plain HTTP/1: the rules cannot read the others, or mitmproxy would buffer them.
            http2=False,
            http3=False,
            rawtcp=False,
            websocket=False,
            ssl_verify_upstream_trusted_ca=f"{scratch}/trusted.pem",
        )
        await master.run()
