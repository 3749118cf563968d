"""Keeps selections of resources up to date, by watching them."""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread

from grantry.api.resource import Resource
from grantry.cli.session import Session, selects
from grantry.kube.wire import ApiError
from grantry.protocol.json import Json

_WATCH_SECONDS = 50  # less than the idle limit of the usual load balancers
_PAUSE = 0.5


class Selection:
    def __init__(self, session: Session, kind: type[Resource], where: str = "") -> None:
        self._session, self._kind, self._where = session, kind, where
        self._found: dict[tuple[str, str], Resource] = {}
        self._version = ""
        self.outage: ApiError | None = None

    @property
    def found(self) -> list[Resource]:
        return list(self._found.values())

    def _hear(self, found: dict[tuple[str, str], Resource], raw: Json, *, gone: bool = False) -> None:
        key = raw["metadata"]["namespace"], raw["metadata"]["name"]
        if gone or not selects(self._where, raw):
            found.pop(key, None)
        else:
            found[key] = self._kind.model_validate(raw)

    def relist(self) -> None:
        found: dict[tuple[str, str], Resource] = {}
        for page in self._session.pages(self._kind, fieldSelector=self._where or None):
            for raw in page["items"]:
                self._hear(found, raw)
        self._found, self._version, self.outage = found, page["metadata"].get("resourceVersion", ""), None

    def _events(self) -> Iterator[Json]:
        query = {"watch": 1, "resourceVersion": self._version, "timeoutSeconds": _WATCH_SECONDS}
        path, rest = self._session.path(self._kind), b""
        for piece in self._session.api.open("GET", path, query=query | {"allowWatchBookmarks": 1}):
            *lines, rest = (rest + piece).split(b"\n")
            yield from map(json.loads, lines)

    def _watch(self, news: SimpleQueue[Exception | None]) -> None:
        if not self._version:
            self.relist()
            news.put(None)
        for event in self._events():
            if event["type"] == "ERROR":  # the version is too old
                self._version = ""
                return
            self._version = event["object"]["metadata"]["resourceVersion"]
            if event["type"] != "BOOKMARK":
                self._hear(self._found, event["object"], gone=event["type"] == "DELETED")
                news.put(None)

    def keep(self, news: SimpleQueue[Exception | None]) -> None:
        """Outlasts an API server that is away. Any other error ends it, and is passed on."""
        while True:
            try:
                self._watch(news)
            except Exception as error:
                if not isinstance(error, ApiError) or not (error.passing or error.status == 410):
                    news.put(error)
                    return
                self._version, self.outage = "", error
                news.put(None)
            time.sleep(2 * _PAUSE)


def fill(selections: Sequence[Selection]) -> None:
    with ThreadPoolExecutor(len(selections)) as threads:
        list(threads.map(Selection.relist, selections))


def changes(selections: Sequence[Selection]) -> Iterator[None]:
    """Yields at once, and then after each burst of changes."""
    news: SimpleQueue[Exception | None] = SimpleQueue()
    for each in selections:
        Thread(target=each.keep, args=(news,), daemon=True).start()
    while True:
        yield
        heard = [news.get()]
        time.sleep(_PAUSE)
        heard += [news.get() for _ in range(news.qsize())]
        if error := next(filter(None, heard), None):
            raise error
