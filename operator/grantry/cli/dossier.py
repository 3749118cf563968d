"""Reads one run from the clerk, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

from grantry.cli.clerk import Clerk
from grantry.kube.wire import ApiError
from grantry.protocol import dossier
from grantry.protocol.record import Entry, RecordPage
from grantry.protocol.transcript import ModelCall, TranscriptPage


@dataclass(frozen=True)
class Dossier:
    clerk: Clerk
    run: str

    def progress(self) -> dossier.Progress | None:
        """None until the run is funded."""
        try:
            return self.clerk.get(dossier.PROGRESS_PATH.format(run=self.run), dossier.Progress)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def background(self) -> dossier.Background:
        return self.clerk.get(dossier.BACKGROUND_PATH.format(run=self.run), dossier.Background)

    def kept_files(self) -> Iterator[bytes]:
        return self.clerk.stream(dossier.KEPT_PATH.format(run=self.run))

    def entries(self, after: int, until: int) -> Iterator[Entry]:
        path = dossier.ENTRIES_PATH.format(run=self.run)
        while after < until and (page := self.clerk.get(path, RecordPage, after=after).entries):
            yield from page[: until - after]
            after = page[-1].number

    def calls(self, after: int, until: int) -> Iterator[ModelCall]:
        path = dossier.CALLS_PATH.format(run=self.run)
        while after < until and (page := self.clerk.get(path, TranscriptPage, after=after).calls):
            yield from page[: until - after]
            after = page[-1].number
