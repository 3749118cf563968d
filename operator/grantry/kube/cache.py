"""What the controller knows of one kind, from its watch, its own writes and periodic lists."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pydantic import ValidationError

from grantry.kube.client import PAGE, Kube
from grantry.kube.wire import Kind
from grantry.protocol.json import Json

log = logging.getLogger(__name__)


class _Entry[T](NamedTuple):
    item: T
    uid: str
    version: int


class Table[T]:
    """Objects by name and by their `parent`'s name. It holds only those that match `labels`."""

    def __init__(
        self,
        kind: Kind,
        parse: Callable[[Json], T],
        parent: Callable[[T], str] = lambda _: "",
        labels: str = "",
    ) -> None:
        self.kind, self.labels, self._parse, self._parent = kind, labels, parse, parent
        self.on_change: Callable[[T | None, T | None], None] = lambda old, new: None
        self._entries: dict[tuple[str, str], _Entry[T]] = {}
        self._families: dict[tuple[str, str], dict[str, T]] = defaultdict(dict)
        # A slow answer must not bring back what the watch saw deleted. Each list forgets the older half.
        self._deleted: tuple[set[str], set[str]] = set(), set()
        self._heard = 0  # the newest version that the watch has delivered
        self._listed = 0  # the newest that the last list held
        self._lists_skipped = 0
        self.deaf = False  # whether the watch has gone silent

    def get(self, namespace: str, name: str) -> T | None:
        entry = self._entries.get((namespace, name))
        return entry.item if entry else None

    def under(self, namespace: str, parent: str = "") -> list[T]:
        return list(self._families.get((namespace, parent), {}).values())

    def __iter__(self) -> Iterator[T]:
        return iter([entry.item for entry in self._entries.values()])

    def _set(self, key: tuple[str, str], entry: _Entry[T] | None) -> None:
        namespace, name = key
        if old := self._entries.pop(key, None):
            family = namespace, self._parent(old.item)
            del self._families[family][name]
            if not self._families[family]:
                del self._families[family]
        if entry:
            self._entries[key] = entry
            self._families[namespace, self._parent(entry.item)][name] = entry.item
        self.on_change(old.item if old else None, entry.item if entry else None)

    def put(self, raw: Json | None) -> None:
        """Keeps an object unless a later version is known."""
        if not raw:
            return
        metadata = raw["metadata"]
        key, version = _key(raw), int(metadata["resourceVersion"])
        known = self._entries.get(key)
        if (known and known.version >= version) or any(metadata["uid"] in uids for uids in self._deleted):
            return
        metadata.pop("managedFields", None)
        try:
            self._set(key, _Entry(self._parse(raw), metadata["uid"], version))
        except ValidationError as error:
            log.error("%s %s/%s does not fit this release's CRDs: %s", self.kind.plural, *key, error)

    def hear(self, event: str | None, raw: Json) -> None:
        """Takes an event of the watch."""
        self._heard = max(self._heard, int(raw["metadata"]["resourceVersion"]))
        if event != "DELETED":
            self.put(raw)
            return
        self._deleted[0].add(uid := raw["metadata"]["uid"])
        if (known := self._entries.get(_key(raw))) and known.uid == uid:
            self._set(_key(raw), None)

    async def needs_relisting(self, kube: Kube) -> bool:
        """A table of N pages is listed at every Nth asking, or sooner if the server counts it otherwise."""
        self._lists_skipped += 1
        if self.deaf or self._lists_skipped * PAGE >= len(self._entries):
            return True
        return not self.labels and await kube.count(self.kind) != len(self._entries)

    async def relist(self, kube: Kube) -> None:
        """Catches what the watch missed, deletions above all, and notices a watch that has gone silent."""
        present, newest, as_of = set(), 0, 0
        self._deleted, self._lists_skipped = (set(), self._deleted[0]), 0
        async for page in kube.pages(self.kind, labels=self.labels):
            as_of = int(page["metadata"]["resourceVersion"])
            for raw in page["items"]:
                present.add(_key(raw))
                newest = max(newest, int(raw["metadata"]["resourceVersion"]))
                self.put(raw)
        for key, entry in list(self._entries.items()):
            if key not in present and entry.version <= as_of:
                self._set(key, None)
        # What the last list held, and still exists, a working watch has delivered by now.
        self.deaf, self._listed = self._heard < min(self._listed, newest), newest


def _key(raw: Json) -> tuple[str, str]:
    return raw["metadata"].get("namespace", ""), raw["metadata"]["name"]
