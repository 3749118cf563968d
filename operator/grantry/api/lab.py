from typing import Literal

from pydantic import ConfigDict, Field

from grantry.api.fields import Model, Name, ShortName, Text, keyed_by
from grantry.api.resource import MESSAGE, PHASE, REASON, Column, Printed, Resource, Status

MAX_INVESTIGATORS = 1000


class Investigator(Model):
    # One entry in managedFields for each, in place of six: a Lab may have a thousand.
    model_config = ConfigDict(json_schema_extra={"x-kubernetes-map-type": "atomic"})

    name: ShortName
    """A stable identity, unique in the lab."""
    role: Literal["Maverick", "Follower", "Skeptic"]
    """Mavericks take long shots, followers extend what works, and skeptics test others' results."""
    risk_tolerance: float = Field(0.5, ge=0, le=1)
    """0 stays on the lab's mandate, 1 roams freely."""
    approach: str | None = Field(None, max_length=4000)
    """How this investigator likes to work."""
    external: bool = False
    """A person or an outside agent, who applies its own Proposals."""


class LabSpec(Model):
    city: Name
    """The City that the lab belongs to."""
    mandate: Text
    """The lab's field."""
    investigators: list[Investigator] = Field(
        min_length=1, max_length=MAX_INVESTIGATORS, json_schema_extra=keyed_by("name")
    )
    """Each decides alone whether to answer a call."""


class InvestigatorStatus(Model):
    name: str
    """The investigator."""
    reputation: float
    """From 0 to 1; 0.5 with no record."""
    credit_won: float
    """Dollars granted to this investigator's proposals."""
    contributions: dict[str, int] = {}
    """How many cleared results were an Improvement, NegativeResult, FailedPrediction or Verification."""


class LabStatus(Status):
    phase: Literal["Active"] | None = None
    """Set once the lab's city exists."""
    investigators: list[InvestigatorStatus] = Field(
        [], max_length=MAX_INVESTIGATORS, json_schema_extra=keyed_by("name")
    )
    """What each investigator has earned."""
    credit_won: float | None = None
    """Dollars granted to the lab's proposals."""
    printed: Printed | None = None
    """The credit won as text."""


class Lab(Resource):
    """A mandate, and the investigators who work under it."""

    plural = "labs"
    short_names = ("lb",)
    columns = (Column("City", ".spec.city"), PHASE, Column("Won", ".status.printed.budget"), REASON, MESSAGE)

    spec: LabSpec = Field(description="The lab's field and people.")
    status: LabStatus = LabStatus()
