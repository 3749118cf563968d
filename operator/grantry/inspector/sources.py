"""All that the inspector can read of a run. Nothing here writes or runs anything."""

import asyncio
import hashlib
import io
import itertools
import tarfile
from collections.abc import AsyncIterator, Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, cast

from grantry.pod.folders import is_excluded, open_regular
from grantry.pod.gateway import Gateway
from grantry.protocol.brief import ALLOWANCE_PATH, STARTER_PATH, Allowance
from grantry.protocol.checks import MAX_ASKED_HASHES, TWINS_PATH, Case, Hashes, Twin, Twins
from grantry.protocol.transcript import TRANSCRIPT_PATH, ModelCall, TranscriptPage


class Starter:
    """The task's files as the run got them."""

    def __init__(self, archive: bytes, exclude: list[str]) -> None:
        self._archive, self._exclude = archive, exclude
        self.hashes = {path: hashlib.file_digest(file, "sha256").hexdigest() for path, file in self._files()}

    def _files(self) -> Iterator[tuple[str, io.BufferedReader]]:
        with tarfile.open(fileobj=io.BytesIO(self._archive)) as members:
            for member in members:
                path = PurePosixPath(member.name)
                left_out = any(is_excluded(str(each), self._exclude) for each in (path, *path.parents[:-1]))
                if member.isfile() and not left_out:
                    yield str(path), cast(io.BufferedReader, members.extractfile(member))

    def read(self, paths: Collection[str], limit: int) -> dict[str, bytes]:
        return {path: file.read(limit) for path, file in self._files() if path in paths} if paths else {}


class Sources:
    def __init__(self, gateway: Gateway, case: Case, workspace: Path) -> None:
        self._gateway, self.case, self.workspace = gateway, case, workspace.resolve()
        self.record = gateway.record
        self._starter: Starter | None = None

    async def transcript(self, after: int = 0) -> AsyncIterator[ModelCall]:
        """Empty for the built-in agent, whose record has it all."""
        while self.case.brief.agent.type != "Builtin":
            if not (calls := (await self._gateway.get(f"{TRANSCRIPT_PATH}/{after}", TranscriptPage)).calls):
                return
            for call in calls:
                yield call
            after = calls[-1].number

    async def twins(self, hashes: Collection[str]) -> list[Twin]:
        found = []
        for batch in itertools.batched(hashes, MAX_ASKED_HASHES):
            body = Hashes(sha256=list(batch)).model_dump_json().encode()
            found += Twins.model_validate_json(await self._gateway.request("POST", TWINS_PATH, body)).twins
        return found

    async def starter(self) -> Starter | None:
        if self.case.has_starter and not self._starter:
            archive = await self._gateway.request("GET", STARTER_PATH)
            self._starter = await asyncio.to_thread(Starter, archive, self.case.brief.exclude)
        return self._starter

    async def credit(self) -> int:
        """What is left of the inspection's budget."""
        return (await self._gateway.get(ALLOWANCE_PATH, Allowance)).credit

    def inside(self, path: str) -> Path:
        """The volume is read-only and the agent is gone, so no link can change after this check."""
        try:
            place = (self.workspace / path).resolve(strict=True)
        except (RuntimeError, ValueError) as error:  # a loop of links, or a NUL
            raise OSError(str(error)) from None
        if not place.is_relative_to(self.workspace):
            raise OSError("it leads out of the workspace")
        return place

    def open(self, path: str) -> IO[bytes]:
        return open_regular(self.inside(path))

    def read(self, path: str, limit: int) -> bytes:
        """Empty if it cannot be read."""
        try:
            with self.open(path) as file:
                return file.read(limit)
        except OSError:
            return b""
