"""The egress proxy as a process on loopback, and the ledger rows of a sandbox that may use it."""

import contextlib
import json
import re
import secrets
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grantry.protocol.doors import token_digest
from grantry.store.database import Pool
from hack.loopback.certificates import Authority
from hack.loopback.ports import free_port, listening

BLOCKING = {"access": "Public", "block": ["code.test/lab/answer", "*quiet*gradient*", "closed.test"]}

# Stands in for DNS, so that no test can make the proxy look up, or reach, anything off this machine.
_LAUNCHER = """
import runpy, socket, sys
lookups, resolve = sys.argv.pop(1), socket.getaddrinfo
def on_loopback(host, *arguments, **options):
    with open(lookups, "a") as log:
        print(host, file=log)
    if host != "127.0.0.1" and not host.rstrip(".").endswith(".test"):
        raise socket.gaierror(socket.EAI_NONAME, "no such name")
    return resolve("127.0.0.1", *arguments, **options)
socket.getaddrinfo = on_loopback
runpy.run_module("grantry.egress", run_name="__main__")
"""


@dataclass
class Proxy:
    port: int
    health_port: int
    process: subprocess.Popen[bytes]

    def memory(self, field: str = "VmRSS") -> int:
        """In bytes. VmHWM is the peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.findall(rf"{field}:\s+(\d+)", status)[0])


@contextlib.contextmanager
def running_proxy(
    folder: Path, database_url: str, egress: object, *, authority: Authority, trusted: Authority
) -> Iterator[Proxy]:
    """`folder` is its /etc/grantry. The names that it looks up are listed in folder/lookups."""
    (folder / "ca").mkdir(exist_ok=True)
    (folder / "ca/tls.crt").write_text(authority.certificate)
    (folder / "ca/tls.key").write_text(authority.key)
    (folder / "extra-ca.crt").write_text(trusted.certificate)
    (folder / "settings.json").write_text(json.dumps({"egress": egress}))
    port, health_port = free_port(), free_port()
    flags = ["--host=127.0.0.1", f"--port={port}", f"--health-port={health_port}", f"--secrets={folder}"]
    environment = {"GRANTRY_SETTINGS": str(folder / "settings.json"), "DATABASE_URL": database_url}
    with listening(
        [sys.executable, "-c", _LAUNCHER, folder / "lookups", *flags], health_port, environment
    ) as process:
        yield Proxy(port, health_port, process)


async def add_sandbox(
    pool: Pool, city: object, task: object = None, scope: str = "sandbox"
) -> tuple[int, str]:
    """Returns the run's id and its token."""
    token = secrets.token_hex()
    snapshot = {"network": city, "task": {"network": task or {}, "hint": "withheld"}}
    run = await pool.fetchval(
        "insert into accounts (path, namespace, kind, name, credit_limit) values ('{}', 'lab', 'run', $1, 5)"
        " returning id",
        token[:16],
    )
    await pool.execute(
        "insert into grants (account_id, namespace, published, snapshot) values ($1, $2, true, $3)",
        *(run, token[:16], snapshot),
    )
    await pool.execute("insert into runs (account_id, grant_id, plan) values ($1, $1, '{}')", run)
    await pool.execute(
        "insert into tokens (digest, scope, purse_id, run_id) values ($1, $2, $3, $3)",
        *(token_digest(token), scope, run),
    )
    return run, token
