from typing import Literal

from pydantic import ConfigDict, Field

from grantry.api.fields import Dollars, Model, Name, Text, rules
from grantry.api.resource import MESSAGE, PHASE, REASON, Column, Credit, Freeze, Printed, Resource, Status
from grantry.api.work import TASK_OR_ENVIRONMENT, Agent, Environment, Limits


class RunTemplate(Model):
    limits: Limits = Limits()
    """What each run may use."""
    show_hint: bool = False
    """Whether the agent sees the task's hint."""
    agent: Agent = Agent()
    """Who does the work."""


class GrantSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            ("has(self.task) || has(self.brief)", "a grant needs a task or, for open-ended work, a brief"),
            TASK_OR_ENVIRONMENT,
        )
    )

    city: Name
    """The City whose pool pays."""
    task: Name | None = None
    """A ResearchTask. Without one the work is open-ended."""
    brief: Text | None = None
    """What the work is for, told to the agent beside any task."""
    environment: Environment | None = None
    """Where open-ended work runs."""
    proposal: Name | None = None
    """The funded Proposal. Set by the operator; such a grant is paid from its call."""
    budget: Dollars = Field(gt=0)
    """Dollars for all of the grant's runs. May be raised."""
    runs: int = Field(1, ge=0, le=1000)
    """Makes ResearchRuns NAME-0, NAME-1 and so on, with seeds from 0. May be raised."""
    experiment: Name | None = None
    """Groups grants on one scoreboard."""
    run_template: RunTemplate = RunTemplate()
    """What each run is made from."""


class GrantStatus(Status):
    phase: Literal["Pending", "Active", "Suspended", "Settled"] | None = None
    """Where the grant stands."""
    namespace: str | None = None
    """Where its pods and volumes are."""
    credit: Credit | None = None
    """The grant's balance."""
    printed: Printed | None = None
    """The balance as text."""


class Grant(Resource):
    """Credit set aside for one piece of work, and the namespace that it runs in."""

    plural = "grants"
    short_names = ("gr",)
    final_phases = ("Settled",)
    columns = (
        Column("City", ".spec.city", wide=True),
        Column("Task", ".spec.task"),
        PHASE,
        Column("Budget", ".status.printed.budget"),
        Column("Spent", ".status.printed.spent"),
        REASON,
        Column("Runs in", ".status.namespace", wide=True),
        MESSAGE,
    )
    freeze = Freeze(
        until=("Pending",), when="the grant is funded", editable=("experiment",), raisable=("budget", "runs")
    )

    spec: GrantSpec = Field(description="What is funded, and with how much.")
    status: GrantStatus = GrantStatus()
