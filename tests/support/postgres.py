"""A private PostgreSQL server on loopback, for tests and benchmarks."""

import contextlib
import functools
import itertools
import os
import socket
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grantry.store.schema import CLERK_ROLE, GATEWAY_ROLE, PROXY_ROLE

OWNER = "grantry"
# PostgreSQL refuses to run as root. Unlike a change of user, this can still read a checkout below /root.
UNPRIVILEGED = ["unshare", "--user", "--map-user=65534"] if os.geteuid() == 0 else []


@functools.cache
def _block() -> tuple[socket.socket, Iterator[int]]:
    """Ports below those that the kernel hands out. The socket holds the first, which keeps others away."""
    holder = socket.socket()
    for first in range(12_000, 32_000, 1000):
        with contextlib.suppress(OSError):
            holder.bind(("127.0.0.1", first))
            return holder, itertools.cycle(range(first + 1, first + 1000))
    raise OSError("no block of ports is free")


def free_port() -> int:
    """Between the choice of a port and its server's start, nothing else is given it."""
    for port in itertools.islice(_block()[1], 1000):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("no port is free")


@dataclass
class Database:
    port: int
    name: str

    def url(self, role: str = OWNER) -> str:
        return f"postgresql://{role}@127.0.0.1:{self.port}/{self.name}"


class Postgres:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self._run("initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--username=postgres", "data")
        self.start()
        self._sql(*(f"create role {role} login" for role in (OWNER, GATEWAY_ROLE, PROXY_ROLE, CLERK_ROLE)))

    def _run(self, program: str, *arguments: str) -> None:
        command = [*UNPRIVILEGED, program, *arguments]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def _sql(self, *statements: str) -> None:
        commands = [f"--command={statement}" for statement in statements]
        self._run("psql", "--set=ON_ERROR_STOP=1", Database(self.port, "postgres").url("postgres"), *commands)

    def start(self) -> None:
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log", f"--options={options}")

    def stop(self) -> None:
        self._run("pg_ctl", "stop", "--wait", "--pgdata=data", "--mode=immediate")

    def create_database(self, like: Database | None = None) -> Database:
        database = Database(self.port, f"test_{uuid.uuid4().hex}")
        self._sql(
            f"create database {database.name} owner {OWNER} template {like.name if like else 'default'}"
        )
        return database


@contextlib.contextmanager
def running_postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="grantry-postgres-") as folder:
        server = Postgres(Path(folder))
        try:
            yield server
        finally:
            server.stop()
