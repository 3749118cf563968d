"""What every resource has: metadata, kstatus conditions, and how it is listed and frozen."""

from datetime import datetime
from typing import ClassVar, Literal, NamedTuple

from pydantic import Field

from grantry.api.fields import Model, keyed_by

GROUP = "grantry.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"


class Metadata(Model):
    name: str
    namespace: str = "default"
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    labels: dict[str, str] = {}
    finalizers: list[str] = []


class Condition(Model):
    type: str = Field(max_length=316)
    """Ready, or Reconciling or Stalled while they are true."""
    status: Literal["True", "False", "Unknown"]
    """Whether the condition holds."""
    reason: str = Field(max_length=1024)
    """The cause, in CamelCase."""
    message: str = Field(max_length=32_768)
    """The cause, and what would change it, for a person."""
    observed_generation: int
    """The generation that the condition describes."""
    last_transition_time: datetime
    """When `status` last flipped."""


class Status(Model):
    observed_generation: int = -1
    """The generation that this status describes; -1 until the controller has seen the object."""
    conditions: list[Condition] = Field([], max_length=8, json_schema_extra=keyed_by("type"))
    """Ready says whether the object is in order or, if not, what it waits for."""


class Credit(Model):
    reserved: float = 0
    """Dollars set aside and not yet spent."""
    spent: float = 0
    """Dollars spent."""
    returned: float = 0
    """Dollars of the budget given back."""


class Column(NamedTuple):
    name: str
    path: str
    type: str = "string"
    wide: bool = False


class Freeze(NamedTuple):
    """Once the phase is not one of `until`, only the `editable` and `raisable` fields may change."""

    until: tuple[str, ...]
    when: str
    editable: tuple[str, ...] = ()
    raisable: tuple[str, ...] = ()


class Resource(Model):
    plural: ClassVar[str]
    short_names: ClassVar[tuple[str, ...]]
    columns: ClassVar[tuple[Column, ...]]
    freeze: ClassVar[Freeze | None] = None
    final_phases: ClassVar[tuple[str, ...]] = ()
    reconciled: ClassVar[bool] = True  # has a status, and is listed by `kubectl get grantry`

    metadata: Metadata
    status: Status = Status()

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def reference(self) -> str:
        """As kubectl takes it."""
        return f"{'run' if 'run' in self.short_names else type(self).__name__.lower()}/{self.name}"

    @property
    def phase(self) -> str | None:
        return getattr(self.status, "phase", None)

    @property
    def ready(self) -> Condition | None:
        return next((each for each in self.status.conditions if each.type == "Ready"), None)

    @property
    def reason(self) -> str | None:
        return self.ready.reason if self.ready else None

    @property
    def message(self) -> str:
        return self.ready.message if self.ready else ""

    @property
    def seen(self) -> bool:
        """Whether the status describes the latest spec."""
        return self.status.observed_generation >= self.metadata.generation

    @property
    def finished(self) -> bool:
        """In a final phase, and waiting for nothing."""
        waiting = any(each.type == "Reconciling" for each in self.status.conditions)
        return self.phase in self.final_phases and not waiting

    @property
    def deleting(self) -> bool:
        return self.metadata.deletion_timestamp is not None


PHASE = Column("Phase", ".status.phase")
REASON = Column("Reason", '.status.conditions[?(@.type=="Ready")].reason')
MESSAGE = Column("Message", '.status.conditions[?(@.type=="Ready")].message', wide=True)


class Printed(Model):
    """Figures as text, because printer columns show numbers with an exponent or 15 digits."""

    budget: str | None = None
    """The pool, budget or cost."""
    available: str | None = None
    """What is available."""
    reserved: str | None = None
    """What is reserved."""
    spent: str | None = None
    """What is spent."""
    score: str | None = None
    """A run's normalized score."""
