from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from grantry.api.errand import ErrandStatus
from grantry.api.fields import Dollars, Duration, Model, Name, Score, Text, keyed_by, rules
from grantry.api.resource import MESSAGE, PHASE, REASON, Column, Credit, Freeze, Printed, Resource, Status
from grantry.api.review import PaperReview, Rescore, ReviewOverride
from grantry.api.work import TASK_OR_ENVIRONMENT, Agent, Environment

LabelValue = Annotated[str, Field(max_length=63)]
Form = Literal["Society", "Planner", "Swarm"]


class LabelRequirement(Model):
    key: str = Field(max_length=317)
    """The label."""
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    """How the label relates to `values`."""
    values: list[LabelValue] = Field([], max_length=64)
    """For In and NotIn."""

    def matches(self, labels: dict[str, str]) -> bool:
        if self.operator in ("In", "NotIn"):
            return (labels.get(self.key) in self.values) == (self.operator == "In")
        return (self.key in labels) == (self.operator == "Exists")


class LabelSelector(Model):
    match_labels: dict[str, LabelValue] = Field({}, max_length=64)
    """Labels that must all be present."""
    match_expressions: list[LabelRequirement] = Field([], max_length=64)
    """Requirements that must all hold."""

    def matches(self, labels: dict[str, str]) -> bool:
        required = self.match_labels.items() <= labels.items()
        return required and all(each.matches(labels) for each in self.match_expressions)


class MayorReview(Model):
    proposal: Name
    """The Proposal reviewed."""
    score: Score
    """From 0 to 100."""
    comment: str = Field("", max_length=4000)
    """The review's rationale."""


class CallSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            ("!(has(self.labs) && has(self.labSelector))", "give labs or labSelector, not both"),
            TASK_OR_ENVIRONMENT,
            (
                "self.?deliberationBudget.orValue(0.0) <= self.budget",
                "deliberationBudget is part of budget, and cannot exceed it",
            ),
        )
    )

    city: Name
    """The City whose pool pays."""
    brief: Text
    """What the mayor asks for."""
    budget: Dollars = Field(gt=0)
    """Dollars reserved from the pool when the call opens. May be raised."""
    horizon: Duration = "24h"
    """Counted from the award; ends running, waiting and suspended work."""
    form: Form = "Society"
    """A Society reviews proposals. Unreviewed, a Planner assigns the work and a Swarm shares equally."""
    labs: list[Name] | None = Field(None, min_length=1, max_length=2000)
    """The labs invited. Default: every lab of the city."""
    lab_selector: LabelSelector | None = None
    """Invites the city's labs that have these labels."""
    task: Name | None = None
    """A ResearchTask. Without one the work is open-ended."""
    environment: Environment | None = None
    """Where open-ended work runs."""
    agent: Agent = Agent()
    """Who does the work of every funded proposal."""
    cites: list[Name] = Field([], max_length=64)
    """Papers that this call is written against; publishes them at once."""
    review: ReviewOverride | None = None
    """Overrides the city's review for this call. May change until the award."""
    max_grant: Dollars | None = None
    """The most that one proposal may cost."""
    max_proposals_per_lab: int | None = Field(None, ge=1, le=1000)
    """A lab's proposals past this number are rejected unread, drawn by lot."""
    application_cost: Score = 0
    """Points that a proposal, funded or not, takes from its author's score in the city's next 3 calls."""
    response_window: Duration = "1h"
    """How long the call waits for answers. It closes sooner once everyone invited has answered."""
    deliberation_budget: Dollars | None = None
    """The most that writing and reviewing may cost. Default: a fifth of the budget. May be raised."""
    hold_award: bool = False
    """Waits, once every proposal is scored, until this is removed."""
    mayor_reviews: list[MayorReview] = Field([], max_length=1000, json_schema_extra=keyed_by("proposal"))
    """The mayor's own scores; each counts as one more judge."""
    rescore: Rescore | None = None
    """After the award, has another panel score the proposals. It moves no award."""
    paper_review: PaperReview | None = None
    """Once the call has completed, has a model score each of its papers. `{}` takes the defaults."""


class CallCounts(Model):
    invited: int = 0
    """Investigators invited."""
    proposed: int = 0
    """Proposals received."""
    declined: int = 0
    """Declines received."""
    scored: int = 0
    """Proposals that every judge has scored."""
    funded: int = 0
    """Proposals funded."""
    settled: int = 0
    """Grants that have ended."""


class CallStatus(Status):
    phase: Literal["Pending", "Open", "Reviewing", "Awarded", "Completed"] | None = None
    """Where the call stands."""
    credit: Credit | None = None
    """The call's balance, its grants included."""
    deliberation_spent: float | None = None
    """The part of `credit.spent` that went on writing and reviewing."""
    counts: CallCounts | None = None
    """How far the call has come."""
    unanswered: list[str] = Field([], max_length=200)
    """Invited investigators with no answer, each with the reason (the first 200)."""
    seed: str | None = None
    """What ties and lotteries are drawn from."""
    awarded_at: datetime | None = None
    """When the award was made; the horizon counts from here."""
    rescore: ErrandStatus | None = None
    """How `spec.rescore` stands."""
    paper_review: ErrandStatus | None = None
    """How `spec.paperReview` stands."""
    printed: Printed | None = None
    """The balance as text."""


class Call(Resource):
    """A request for proposals, with a budget and a horizon."""

    plural = "calls"
    short_names = ("rfp",)
    final_phases = ("Completed",)
    columns = (
        Column("City", ".spec.city", wide=True),
        Column("Form", ".spec.form", wide=True),
        PHASE,
        Column("Budget", ".status.printed.budget"),
        Column("Spent", ".status.printed.spent"),
        Column("Proposed", ".status.counts.proposed", "integer"),
        Column("Declined", ".status.counts.declined", "integer"),
        Column("Funded", ".status.counts.funded", "integer"),
        REASON,
        MESSAGE,
    )
    freeze = Freeze(
        until=("Pending",),
        when="the call has opened",
        editable=(
            "horizon",
            "responseWindow",
            "deliberationBudget",
            "holdAward",
            "mayorReviews",
            "review",
            "rescore",
            "paperReview",
        ),
        raisable=("budget",),
    )

    spec: CallSpec = Field(description="What the mayor asks for, and offers.")
    status: CallStatus = CallStatus()
