"""The panel that scores proposals."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field

from grantry.api.fields import Dollars, Line, Model, Score, SettingName, ShortName, keyed_by, rules

MAYOR = "mayor"  # the judge's name on a mayor's review
TRIAGE = "triage"


class Judge(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            (f"self.name != '{MAYOR}'", f"the name {MAYOR} is kept for mayorReviews"),
            (f"self.name != '{TRIAGE}'", f"the name {TRIAGE} is kept for review.triage"),
        )
    )

    name: ShortName
    """The judge's name on its reviews."""
    question: Line
    """The one question that this judge answers about each proposal."""
    persona: str | None = Field(None, max_length=4000)
    """Who the judge is."""
    weight: float = Field(1, gt=0, le=1000)
    """The judge's weight in the mean. A mayor's review weighs 1."""
    model: SettingName | None = None
    """One of the chart's `models`. Default: the city's judge model."""


class Triage(Model):
    keep: int = Field(ge=1, le=100_000)
    """How many proposals go on to the panel. With no more than this, there is no triage."""
    question: Line = "Does this deserve a full review?"
    """Asked once of the opening of each proposal."""
    model: SettingName | None = None
    """One of the chart's `models`, best a cheap one. Default: the city's judge model."""

    @property
    def judge(self) -> Judge:
        return Judge(name=TRIAGE, question=self.question, model=self.model)


Judges = Annotated[list[Judge], Field(min_length=1, max_length=16, json_schema_extra=keyed_by("name"))]
Visibility = Literal["Hidden", "Visible"]
Similarity = Annotated[float, Field(ge=0.5, le=1)]


class ReviewOverride(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            (
                "self.?reputation.orValue('Hidden') != 'Visible' || self.?lotteryBand.orValue(0.0) > 0.0",
                "Visible reputation needs a lotteryBand above 0",
            )
        )
    )

    judges: Judges | None = None
    """Replaces the city's panel."""
    minimum_score: Score | None = None
    """Replaces the city's minimum score."""
    reputation: Visibility | None = None
    """Replaces the city's setting."""
    lottery_band: Score | None = None
    """Replaces the city's band."""
    triage: Triage | None = None
    """Replaces the city's triage."""
    duplicate_similarity: Similarity | None = None
    """Replaces the city's threshold."""


class Review(Model):
    model_config = ReviewOverride.model_config

    judges: Judges = [
        Judge(name="method", question="Does the method support the claim?"),
        Judge(name="value", question="Is the work worth its cost?"),
        Judge(name="boldness", question="Is this a bet worth taking?"),
    ]
    """The panel. Each judge scores each proposal alone."""
    minimum_score: Score = 50
    """Proposals below this weighted mean, of 100, are not funded."""
    reputation: Visibility = "Hidden"
    """Whether judges see the author and the author's reputation."""
    lottery_band: Score = 0
    """Points either side of the funding line within which the order is drawn by lot."""
    triage: Triage | None = None
    """One short, blind reading of each proposal decides which of them the panel reviews."""
    duplicate_similarity: Similarity = 0.7
    """Two proposals that share this fraction of their words are the same work, and one at most is funded."""

    def overridden(self, override: ReviewOverride | None) -> Self:
        return self.model_validate(self.to_json() | (override.to_json() if override else {}))


class Rescore(Model):
    judges: Judges
    """The panel to try. A judge that scored the call blind, and is unchanged, is not asked again."""
    minimum_score: Score | None = None
    """Default: that of the award."""
    lottery_band: Score | None = None
    """Default: that of the award."""
    budget: Dollars | None = None
    """Dollars from the pool for all of this call's rescorings. Default: its deliberation budget."""


class PaperReview(Model):
    model: SettingName | None = None
    """One of the chart's `models`, best not the panel's. Default: the city's judge model."""
    budget_per_paper: Dollars = Field(0.5, gt=0)
    """The most that the reviews may cost, for each paper, from the pool."""
