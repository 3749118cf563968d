from datetime import datetime
from typing import Literal

from pydantic import Field

from grantry.api.errand import ErrandStatus
from grantry.api.fields import Dollars, Duration, Model, SettingName, Text
from grantry.api.network import CityNetwork
from grantry.api.resource import MESSAGE, PHASE, Column, Printed, Resource, Status
from grantry.api.review import Review


class CityModels(Model):
    investigator: SettingName | None = None
    """Writes proposals and declines."""
    judge: SettingName | None = None
    """Scores proposals."""
    researcher: SettingName | None = None
    """Does the funded work."""
    inspector: SettingName | None = None
    """Audits runs."""


class Conferences(Model):
    every: Duration | None = None
    """Results reach other labs at this interval. Unset, they do as soon as they are cleared."""
    request: str | None = Field(None, min_length=1, max_length=100)
    """Any new value calls a conference now. `kubectl grantry conference hold` sets it."""
    readings: int = Field(5, ge=0, le=20)
    """How many of other labs' papers each investigator reads and takes notes on."""
    budget: Dollars = 0.25
    """Dollars that a conference may cost for each paper and each investigator. At 0 it only publishes."""


class MemorySettings(Model):
    budget: Dollars = 0.25
    """Dollars that an update of a knowledge base may cost, on average. At 0 there are none."""
    literature: bool = True
    """Whether each lab searches the literature for a call, where the chart and `network` allow it."""


class CitySpec(Model):
    pool: Dollars
    """Dollars: the most that this city may ever spend, in total."""
    suspend: bool = False
    """Stops all spending, and keeps the work to resume later."""
    direction: Text | None = None
    """One broad research aim, shown to every investigator."""
    models: CityModels = CityModels()
    """Names from the chart's `models`. Each defaults to its `defaultModel`."""
    review: Review = Review()
    """How proposals are scored and funded."""
    reward_negative_results: bool = True
    """Whether a cleared negative result adds to reputation as a positive one does."""
    conferences: Conferences = Conferences()
    """When results are published to other labs."""
    memory: MemorySettings = MemorySettings()
    """What investigators learn from outcomes, and read before they decide."""
    network: CityNetwork = CityNetwork()
    """Which URLs runs may reach."""


class CityCredit(Model):
    pool: float = 0
    """The pool in force: `spec.pool`, or less under the namespace's `maxPool`."""
    available: float = 0
    """pool - reserved - spent. Below zero the city is Overcommitted."""
    reserved: float = 0
    """Dollars set aside for calls and grants, and not yet spent."""
    spent: float = 0
    """Dollars spent since the city's name was first used."""


class ConferencesStatus(ErrandStatus):
    held: int = 0
    """Conferences that have ended."""
    in_session: bool = False
    """Whether another has been convened, and has not ended."""
    published_at: datetime | None = None
    """When the latest published its proceedings. Unset while its authors present."""
    next_at: datetime | None = None
    """When the next is due. Unset while no paper waits for one."""
    request: str | None = None
    """The last `conferences.request` that was acted on."""


class CityStatus(Status):
    phase: Literal["Active", "Suspended", "Overcommitted"] | None = None
    """Where the city stands."""
    credit: CityCredit | None = None
    """The ledger's balance."""
    counted_at: datetime | None = None
    """When `credit.spent` last changed, by the database's clock. It shows a ledger that has gone back."""
    memory: ErrandStatus | None = None
    """The updates of knowledge bases."""
    conferences: ConferencesStatus | None = None
    """What was held, and what the next waits for."""
    printed: Printed | None = None
    """The balance as text."""


class City(Resource):
    """Labs, and the one pool of credit that pays for their work."""

    plural = "cities"
    short_names = ("cty",)
    columns = (
        PHASE,
        Column("Pool", ".status.printed.budget"),
        Column("Available", ".status.printed.available"),
        Column("Reserved", ".status.printed.reserved"),
        Column("Spent", ".status.printed.spent"),
        MESSAGE,
    )

    spec: CitySpec = Field(description="What the mayor has decided.")
    status: CityStatus = CityStatus()
