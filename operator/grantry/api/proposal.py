from typing import Literal

from pydantic import ConfigDict, Field

from grantry.api.fields import Line, Model, Name, ShortName, Text, keyed_by, rules
from grantry.api.resource import MESSAGE, PHASE, Column, Freeze, Printed, Resource, Status
from grantry.api.work import Limits


class Answer(Model):
    """What an investigator says to a call."""

    decision: Literal["Propose", "Decline"] = "Propose"
    """Whether this asks for a grant or argues against doing the work."""
    title: Line
    """The idea, or the objection, in a line."""
    method: Text | None = None
    """What will be done, and how it will be measured."""
    prediction: Text | None = None
    """What the author expects to find."""
    argument: Text | None = None
    """A decline's reasons."""
    limits: Limits | None = None
    """What the work needs. The operator works out the cost."""
    cites: list[Name] = Field([], max_length=64)
    """Papers in the city's library that this builds on."""
    verifies: Name | None = None
    """Another lab's paper that this replicates or tries to refute."""


class ProposalSpec(Answer):
    model_config = ConfigDict(
        json_schema_extra=rules(
            (
                "self.decision != 'Propose' || (has(self.method) && has(self.limits))",
                "a proposal needs a method and limits",
            ),
            ("self.decision != 'Decline' || has(self.argument)", "a decline needs an argument"),
            (
                " && ".join(f"self.{field} == oldSelf.{field}" for field in ("call", "lab", "investigator")),
                "call, lab and investigator cannot change",
            ),
        )
    )

    call: Name
    """The Call answered."""
    lab: Name
    """The author's Lab."""
    investigator: ShortName
    """The author."""


class JudgeReview(Model):
    judge: str
    """The judge's name, or `mayor`."""
    score: float
    """From 0 to 100."""
    rationale: str
    """The judge's reasons."""


class ProposalStatus(Status):
    phase: Literal["Submitted", "Scored", "Funded", "Rejected", "Declined"] | None = None
    """Where the proposal stands."""
    cost: float | None = None
    """Dollars: compute, the model budget, setup, grading and inspection."""
    triage: JudgeReview | None = None
    """The short reading that decided whether the panel saw it."""
    reviews: list[JudgeReview] = Field([], max_length=17, json_schema_extra=keyed_by("judge"))
    """Each judge's score so far."""
    score: float | None = None
    """The weighted mean, once every judge has scored."""
    handicap: float | None = None
    """Points taken from `score` at the award: the `applicationCost` of the author's recent proposals."""
    resembles: str | None = None
    """Another Proposal to this call that says nearly the same."""
    rank: int | None = None
    """Place in the order of funding, from 1."""
    grant: str | None = None
    """The Grant that funds it."""
    printed: Printed | None = None
    """The cost as text."""


class Proposal(Resource):
    """An investigator's answer to a call: a request for a grant, or an argued decline."""

    plural = "proposals"
    short_names = ("prop",)
    final_phases = ("Funded", "Rejected", "Declined")
    columns = (
        Column("Call", ".spec.call", wide=True),
        Column("Lab", ".spec.lab"),
        PHASE,
        Column("Score", ".status.score", "number"),
        Column("Rank", ".status.rank", "integer"),
        Column("Cost", ".status.printed.budget"),
        Column("Title", ".spec.title"),
        MESSAGE,
    )
    freeze = Freeze(until=("Submitted", "Declined"), when="the proposal is scored")

    spec: ProposalSpec = Field(description="The answer and its author.")
    status: ProposalStatus = ProposalStatus()
