"""Gateway processes on loopback, and purses to spend through them, for tests and benchmarks."""

import asyncio
import secrets
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from grantry.api.settings import Settings
from grantry.protocol.doors import token_digest
from grantry.store.database import Pool
from hack.loopback.ports import free_port, wait_for_port


@dataclass(frozen=True)
class Purse:
    id: int
    token: str

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}


async def open_purse(pool: Pool, limit: int, model: str | None = "default", scope: str = "sandbox") -> Purse:
    token = secrets.token_urlsafe()
    purse_id = await pool.fetchval(
        """
        with purse as (
            insert into accounts (path, namespace, kind, name, credit_limit)
            values ('{}', 'gateway', 'purse', 'model', $1) returning id
        )
        insert into tokens (digest, scope, purse_id, model) select $2, $3, id, $4 from purse
        returning purse_id
        """,
        limit,
        token_digest(token),
        scope,
        model,
    )
    return Purse(purse_id, token)


class Replica:
    """`python -m grantry.gateway`, with the keys that `folder` holds. It is killed when the block ends."""

    def __init__(self, settings: Settings, database_url: str, folder: Path, *options: str) -> None:
        self.port, self.canary_port, self.health_port = free_port(), free_port(), free_port()
        self.url, self.log = f"http://127.0.0.1:{self.port}", folder / f"{self.port}.log"
        settings_file = folder / f"{self.port}.json"
        settings_file.write_text(settings.model_dump_json())
        ports = (
            f"--port={self.port}",
            f"--canary-port={self.canary_port}",
            f"--health-port={self.health_port}",
        )
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "grantry.gateway",
                    "--host=127.0.0.1",
                    f"--keys={folder}",
                    f"--search-keys={folder}",
                    *ports,
                    *options,
                ],
                env={"GRANTRY_SETTINGS": str(settings_file), "DATABASE_URL": database_url},
                stderr=log,
            )

    async def __aenter__(self) -> "Replica":
        try:
            await asyncio.to_thread(wait_for_port, self.health_port, self.process)
        except BaseException as error:
            error.add_note(self.log.read_text())
            self.kill()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
