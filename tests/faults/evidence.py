"""What the checks compare: Grantry's books, and the tallies of the provider and the pods."""

import ast
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from grantry.manifests import names
from hack.rehearsal.moods import Bill

SOLO = "solo"  # begins the name of each run whose agent is agent.py


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


class Account(NamedTuple):
    id: int
    parent: int | None
    kind: str
    name: str
    state: str
    limit: int
    spent: int
    held: int


class Charge(NamedTuple):
    """An entry of the journal or, of the kind `held`, a hold."""

    key: str
    purse: int
    kind: str
    amount: int
    payer: str = ""  # the run, if its agent signs its requests
    job: str | None = None
    seconds: int | None = None
    transcribed: bool = True
    at: float = 0


@dataclass
class Books:
    """A city's part of the database, at one moment."""

    at: float = 0
    accounts: list[Account] = field(default_factory=list)
    charges: set[Charge] = field(default_factory=set)
    commands: Counter = field(default_factory=Counter)  # by Job and text
    refusals: Counter = field(default_factory=Counter)  # by run
    concluded: set[str] = field(default_factory=set)

    @property
    def spent(self):
        return sum(account.spent for account in self.accounts)

    def since(self, older):
        known = {account.id for account in older.accounts}
        return Books(
            accounts=[account for account in self.accounts if account.id not in known],
            charges=self.charges - older.charges,
            commands=self.commands - older.commands,
            refusals=self.refusals - older.refusals,
            concluded=self.concluded - older.concluded,
        )


@dataclass
class Pod:
    """The last that a watch saw of it, and what its agent container printed."""

    raw: dict
    present: bool = True
    deadline: int = 0  # its first: stopping a pod lowers it
    seen_ended: float | None = None
    lines: list[tuple[float, str]] = field(default_factory=list)

    @property
    def name(self):
        return self.raw["metadata"]["name"]

    @property
    def namespace(self):
        return self.raw["metadata"]["namespace"]

    def label(self, key):
        return self.raw["metadata"].get("labels", {}).get(key)

    @property
    def run(self):
        return self.label(names.RUN)

    @property
    def job(self):
        return self.label("batch.kubernetes.io/job-name")

    @property
    def is_agent(self):
        return self.label(names.STAGE) == "agent"

    @property
    def main(self):
        """The status of its one ordinary container."""
        return next(iter(self.raw["status"].get("containerStatuses", [])), {"state": {}})

    @property
    def running(self):
        leaving = "deletionTimestamp" in self.raw["metadata"]
        return self.present and not leaving and "running" in self.main["state"]

    @property
    def let_go(self):
        held = names.FINALIZER in self.raw["metadata"].get("finalizers", [])
        return not self.present or (bool(self.seen_ended) and not held)

    @property
    def worked(self):
        return any(state.get("startedAt") for state in self.main["state"].values())

    @property
    def created(self):
        return seconds(self.raw["metadata"]["creationTimestamp"])

    @property
    def started(self):
        return seconds(self.raw["status"].get("startTime") or self.raw["metadata"]["creationTimestamp"])

    @property
    def last_alive(self):
        """The latest moment at which one of its containers is known to have run."""
        statuses = [self.main, *self.raw["status"].get("initContainerStatuses", [])]
        ends = (each["state"].get("terminated", {}).get("finishedAt") for each in statuses)
        return max(self.started, *map(seconds, filter(None, ends)), *(int(at) for at, _ in self.lines), 0)

    @property
    def gpus(self):
        containers = self.raw["spec"]["containers"] + self.raw["spec"].get("initContainers", [])
        return max(int(each["resources"].get("limits", {}).get("nvidia.com/gpu", 0)) for each in containers)

    def said(self, pattern, before=float("inf"), after=0):
        matches = (re.search(pattern, line) for at, line in self.lines if after < at < before)
        return [found for found in matches if found]

    def concluded(self, before=float("inf")):
        return bool(self.said(r"^[-0-9 :,]+ Stopped: ", before))

    def acknowledged_commands(self, before):
        """The recorder goes on to the next command, or to its conclusion, only once the last is stored."""
        begun = [ast.literal_eval(found[1]) for found in self.said(r"^[-0-9 :,]+ lead: \w+ (.*)", before)]
        return Counter((self.job, text) for text in (begun if self.concluded(before) else begun[:-1]))


@dataclass
class Loss:
    """What an older database lacked, when the admin acknowledged that and kept it."""

    books: Books = field(default_factory=Books)
    amount: int = 0  # how much more the City had shown as spent
    counted_at: float = 0  # when it had
    frozen_at: float = 0
    grants: set[str] = field(default_factory=set)  # all that had been funded by then


class Limits(NamedTuple):
    seconds: int
    model: int  # micro-dollars


@dataclass
class Evidence:
    """The objects were read before the books, and the tallies after."""

    objects: list[dict]
    books: Books
    bills: list[Bill]
    pods: list[Pod]
    limits: dict[str, Limits]  # what each run was given
    earlier: Books = field(default_factory=Books)  # at the check before
    strayed: Books = field(default_factory=Books)  # written to an older database while it stood in
    homeless: set[str] = field(default_factory=set)  # runs whose namespace was deleted
    loss: Loss = field(default_factory=Loss)

    @property
    def all_books(self):
        """Those that have been thrown away, and last the present ones."""
        return self.strayed, self.loss.books, self.books
