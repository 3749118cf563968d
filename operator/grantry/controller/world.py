"""What every reconciler works with."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.errand import ErrandStatus
from grantry.api.grant import Grant
from grantry.api.lab import Lab
from grantry.api.proposal import Proposal
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun
from grantry.api.settings import Settings
from grantry.api.task import ResearchTask
from grantry.controller.deliberator import Deliberator
from grantry.controller.queue import Key, Queue
from grantry.kube.cache import Table
from grantry.kube.client import NAMESPACES, PODS, QUOTAS, Kube
from grantry.kube.wire import kind_of
from grantry.lifecycle.pods import PodView
from grantry.manifests.names import MANAGED_BY, MANAGER
from grantry.money.accounts import Account
from grantry.protocol.json import Json
from grantry.store.database import Pool

OURS = f"{MANAGED_BY}={MANAGER}"

# A restore brings objects back one by one, so an account outlives its missing object by this many seconds.
_ORPHAN_GRACE = 300


def now() -> datetime:
    return datetime.now(UTC)


def key_of(resource: Resource) -> Key:
    return Key(resource.plural, resource.namespace, resource.name)


class Cache:
    """Each table also finds its objects by their parent's name."""

    def __init__(self) -> None:
        self.cities = Table(kind_of(City), City.model_validate)
        self.tasks = Table(kind_of(ResearchTask), ResearchTask.model_validate)
        self.labs = Table[Lab](kind_of(Lab), Lab.model_validate, lambda lab: lab.spec.city)
        self.calls = Table[Call](kind_of(Call), Call.model_validate, lambda call: call.spec.city)
        self.proposals = Table[Proposal](
            kind_of(Proposal), Proposal.model_validate, lambda each: each.spec.call
        )
        self.grants = Table[Grant](kind_of(Grant), Grant.model_validate, lambda grant: grant.spec.city)
        self.runs = Table[ResearchRun](
            kind_of(ResearchRun), ResearchRun.model_validate, lambda run: run.spec.grant
        )
        self.pods = Table[PodView](PODS, PodView, lambda pod: pod.job, OURS)
        self.quotas = Table[Json](QUOTAS, dict, labels=OURS)
        self.namespaces = Table[Json](NAMESPACES, dict, labels=OURS)
        self.tables: dict[str, Table[Any]] = {table.kind.plural: table for table in vars(self).values()}

    def has_object(self, namespace: str, account: Account) -> bool:
        """For a call's or a grant's account. An errand has none."""
        table = self.calls if account.kind == "call" else self.grants
        return account.kind != "errand" and table.get(namespace, account.name) is not None


@dataclass(frozen=True)
class Government:
    """What the ledger was last told about a city."""

    uid: str
    generation: int
    city_id: int
    stopped: str | None  # why nothing may spend


@dataclass
class World:
    settings: Settings
    kube: Kube
    db: Pool
    queue: Queue
    deliberator: Deliberator
    migrated: bool = False
    cache: Cache = field(default_factory=Cache)
    governments: dict[Key, Government] = field(default_factory=dict)
    # By city account: the calls and grants that wait for credit, with their age and what they ask.
    requests: dict[int, dict[Key, tuple[datetime | None, int]]] = field(default_factory=dict)
    # By city account: held while a round of an errand begins, so that it is not taken for an idle one.
    errand_locks: dict[int, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    # By city: those whose errands wait for it to change.
    errand_owners: dict[Key, set[Key]] = field(default_factory=lambda: defaultdict(set))
    errand_statuses: dict[Key, ErrandStatus] = field(default_factory=dict)  # how each last stood
    # By a grant's namespace: the runs to wake when its quota next changes.
    awaiting_quota: dict[str, set[Key]] = field(default_factory=lambda: defaultdict(set))
    rests_until: dict[Key, float] = field(default_factory=dict)  # by call
    _signatures: dict[Key, dict[str, object]] = field(default_factory=lambda: defaultdict(dict))
    _missing_since: dict[Key, float] = field(default_factory=dict)

    def investigator_model(self, city: City) -> str:
        return city.spec.models.investigator or self.settings.default_model

    def changed(self, key: Key, signature: object, aspect: str = "") -> bool:
        """Whether what an object's dependants care about has changed since its last reconcile."""
        differs = self._signatures[key].get(aspect) != signature
        self._signatures[key][aspect] = signature
        return differs

    def forget(self, key: Key) -> None:
        """For an object that has come or gone."""
        memories: list[dict[Key, Any]] = [self._signatures, self._missing_since, self.governments]
        for memory in (*memories, self.rests_until, *self.requests.values()):
            memory.pop(key, None)

    def abandoned(self, key: Key) -> bool:
        """Whether to stop waiting for objects that the ledger knows and the cluster lacks."""
        waited = time.monotonic() - self._missing_since.setdefault(key, time.monotonic())
        if waited < _ORPHAN_GRACE:
            self.queue.add_after(key, _ORPHAN_GRACE - waited)
        return waited >= _ORPHAN_GRACE

    def wake_at(self, key: Key, moment: datetime | None) -> None:
        if moment:
            self.queue.add_after(key, (moment - now()).total_seconds())
