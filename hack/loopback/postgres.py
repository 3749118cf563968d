"""A private PostgreSQL server on loopback, for tests and benchmarks."""

import contextlib
import os
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from grantry.store.schema import CLERK_ROLE, GATEWAY_ROLE, PROXY_ROLE
from hack.loopback.ports import free_port

OWNER = "grantry"
# PostgreSQL refuses to run as root. Unlike a change of user, this can still read a checkout below /root.
UNPRIVILEGED = ["unshare", "--user", "--map-user=65534"] if os.geteuid() == 0 else []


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
