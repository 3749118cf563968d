"""The panel that scores proposals."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field

from grantry.api.fields import Line, Model, Score, ShortName, keyed_by, rules

MAYOR = "mayor"  # the judge's name on a mayor's review


class Judge(Model):
    model_config = ConfigDict(
        json_schema_extra=rules((f"self.name != '{MAYOR}'", f"the name {MAYOR} is kept for mayorReviews"))
    )

    name: ShortName
    """The judge's name on its reviews."""
    question: Line
    """The one question that this judge answers about each proposal."""
    persona: str | None = Field(None, max_length=4000)
    """Who the judge is."""
    weight: float = Field(1, gt=0, le=1000)
    """The judge's weight in the mean. A mayor's review weighs 1."""


Judges = Annotated[list[Judge], Field(min_length=1, max_length=16, json_schema_extra=keyed_by("name"))]
Visibility = Literal["Hidden", "Visible"]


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

    def overridden(self, override: ReviewOverride | None) -> Self:
        return self.model_validate(self.to_json() | (override.to_json() if override else {}))
