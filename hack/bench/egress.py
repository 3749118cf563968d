"""The egress proxy beside bare mitmproxy, and what a long list of rules adds to a request."""

import asyncio
import contextlib
import http.client
import ssl
import sys
import time
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from grantry.store.database import connect
from grantry.store.schema import PROXY_ROLE, migrate
from hack.bench.processes import Process
from hack.bench.report import Table
from hack.layout import ROOT
from hack.loopback.certificates import Authority
from hack.loopback.egress import add_sandbox, running_proxy
from hack.loopback.ports import free_port, listening
from hack.loopback.postgres import Postgres
from hack.shell import HackError

HOST = "127.0.0.1"
DOWNLOAD_BYTES, DOWNLOADS, REQUESTS = 10**9, 3, 500
PATH = "/datasets/some-lab/some-corpus/resolve/main/data/train-00017-of-00512.parquet?download=true"
# None can be ruled out by its host: half are on the host that is asked, and half are globs for any.
RULES = [rule for n in range(500) for rule in (f"{HOST}/datasets/lab-{n}/answer", f"*title*of*paper-{n}*")]


def _tunnel(proxy: int, port: int, token: str, authority: Authority) -> http.client.HTTPSConnection:
    """Trusts only the proxy's authority, so it fails unless it is intercepted."""
    trust = ssl.create_default_context(cadata=authority.certificate)
    connection = http.client.HTTPSConnection(HOST, proxy, context=trust)
    credentials = b64encode(f"run:{token}".encode()).decode()
    connection.set_tunnel(HOST, port, {"Proxy-Authorization": f"Basic {credentials}"})
    return connection


def _seconds(connection: http.client.HTTPSConnection, path: str, status: int = 200) -> float:
    began = time.perf_counter()
    connection.request("GET", path)
    answer = connection.getresponse()
    received = sum(map(len, iter(lambda: answer.read(2**20), b"")))
    if (answer.status, str(received)) != (status, answer.headers["Content-Length"]):
        raise HackError(f"{path} was answered with {answer.status} and {received} bytes.")
    return time.perf_counter() - began


def _in_turn(rounds: int, *timings: Callable[[], float]) -> list[float]:
    """The median of each. Taking turns spreads any other load on the machine evenly."""
    samples = [[timing() for timing in timings] for _ in range(rounds)]
    return [median(column) for column in zip(*samples, strict=True)]


async def measure(postgres: Postgres, folder: Path) -> Table:
    database = postgres.create_database()
    pool = await connect(database.url())
    await migrate(pool)
    city = {"access": "Listed", "allow": [HOST]}
    tokens = [(await add_sandbox(pool, city, {"block": rules}))[1] for rules in (RULES[:1], RULES)]
    await pool.close()
    return await asyncio.to_thread(_measure, folder, database.url(PROXY_ROLE), tokens)


def _measure(folder: Path, database_url: str, tokens: list[str]) -> Table:
    ours, theirs = Authority("proxy"), Authority("internet")
    (folder / "origin.pem").write_text(theirs.issue(HOST))
    (folder / "mitmproxy-ca.pem").write_text(ours.key + ours.certificate)
    port, bare_port = free_port(), free_port()
    options = {
        "confdir": folder,
        "listen_host": HOST,
        "listen_port": bare_port,
        "stream_large_bodies": "1m",
        "ssl_verify_upstream_trusted_ca": folder / "extra-ca.crt",
    }
    mitmdump: list[str | Path] = [Path(sys.executable).with_name("mitmdump"), "--quiet"]
    with contextlib.ExitStack() as stack:
        egress = {"privateHosts": [HOST]}
        proxy = stack.enter_context(
            running_proxy(folder, database_url, egress, authority=ours, trusted=theirs)
        )
        stack.enter_context(
            listening(
                [
                    sys.executable,
                    "-P",
                    ROOT / "hack/loopback/origin.py",
                    HOST,
                    str(port),
                    folder / "origin.pem",
                ],
                port,
                {},
            )
        )
        rival = stack.enter_context(
            listening(mitmdump + [f"--set={k}={v}" for k, v in options.items()], bare_port, {})
        )
        bare = _tunnel(bare_port, port, "", ours)
        one, thousand = (_tunnel(proxy.port, port, token, ours) for token in tokens)
        download = f"/zeros/{DOWNLOAD_BYTES}"
        downloads = _in_turn(DOWNLOADS, *(partial(_seconds, each, download) for each in (bare, thousand)))
        megabytes = [Process(process.pid).peak_megabytes() for process in (rival, proxy.process)]
        requests = _in_turn(REQUESTS, *(partial(_seconds, each, PATH) for each in (bare, one, thousand)))
        [refusal] = _in_turn(
            20, lambda: _seconds(_tunnel(proxy.port, port, tokens[1], ours), "/title-of-paper-7", 403)
        )

    table = Table(
        "The egress proxy beside bare mitmproxy", ["Load", "mitmproxy", "Grantry", "Ratio", "Target"]
    )

    def add(name: str, figures: list[float], unit: str, target: str = "", met: bool = True) -> None:
        table.add(name, *map(unit.format, figures), f"{figures[1] / figures[0]:.2f}x", target=target, met=met)

    speeds = [DOWNLOAD_BYTES / 1e6 / seconds for seconds in downloads]
    add("1 GB download, intercepted", speeds, "{:.0f} MB/s", "at least 0.8x", speeds[1] >= 0.8 * speeds[0])
    add("Peak memory", megabytes, "{:.0f} MB", "under 200 MB", megabytes[1] < 200)
    base, with_one, with_all = (1000 * seconds for seconds in requests)
    add("Small request, one rule", [base, with_one], "{:.2f} ms")
    add(
        f"Small request, {len(RULES):,} rules",
        [base, with_all],
        "{:.2f} ms",
        "under 1 ms more than with one",
        with_all - with_one < 1,
    )
    table.add(
        "Refusal, on a new connection",
        "",
        f"{1000 * refusal:.0f} ms",
        "",
        target="under 1 s",
        met=refusal < 1,
    )
    return table
