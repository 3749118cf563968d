"""A past call as another panel would have decided it."""

from grantry.api.fields import Model
from grantry.api.review import Rescore

RESCORING_PATH = "/calls/{call}/rescoring"  # GET: the call's last Rescoring


class JudgeSummary(Model):
    """Here and below, None is a statistic that the scores do not define."""

    name: str
    reviews: int
    mean: float | None = None
    spread: float | None = None
    """The sample standard deviation."""
    agreement: float | None = None
    """Spearman's correlation with the mean of the panel's other judges."""


class Place(Model):
    score: float | None = None
    rank: int | None = None
    outcome: str


class Comparison(Model):
    proposal: str
    title: str
    awarded: Place
    rescored: Place
    scores: dict[str, float]
    """By judge of the new panel."""


class Rescoring(Model):
    asked: Rescore
    awarding_panel: list[JudgeSummary]
    new_panel: list[JudgeSummary]
    agreement: float | None = None
    """Spearman's correlation between the two panels' scores."""
    proposals: list[Comparison]
    """In the new panel's order."""
