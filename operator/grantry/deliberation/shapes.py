"""What a model must answer. Flat, with no length limits in the schema, so that any server can honour it."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from grantry.api.fields import duration
from grantry.api.proposal import Answer
from grantry.api.work import Limits


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, str_strip_whitespace=True, allow_inf_nan=False)


class Response(Shape):
    """An investigator's proposal or decline."""

    decision: Literal["Propose", "Decline"]
    title: str
    """The idea, or the objection, in one line."""
    text: str
    """For a proposal, the method. For a decline, the argument."""
    prediction: str
    """What you expect to find, with a number where you can. Empty for a decline."""
    gpus: int = Field(ge=0, le=64)
    minutes: int = Field(ge=0, le=100_000)
    """How long the work needs. 0 for a decline."""
    model_budget: float = Field(ge=0, le=1_000_000)
    """Dollars for the model calls of the agent that does the work. 0 for a decline."""
    cites: list[str]
    """Names of library papers that this builds on."""
    verifies: str
    """The name of another lab's paper that this replicates or tries to refute, or empty."""

    @model_validator(mode="after")
    def _usable(self, info: ValidationInfo) -> Self:
        """The context is the names of the papers that the investigator was shown."""
        if unknown := {*self.cites, self.verifies} - {"", *(info.context or ())}:
            raise ValueError(f"the library has no paper named {min(unknown)[:100]!r}")
        if self.decision == "Propose" and not (self.minutes and self.model_budget):
            raise ValueError("a proposal needs minutes and a model_budget above 0")
        self.answer()
        return self

    def answer(self) -> Answer:
        answer = {
            "decision": self.decision,
            "title": self.title,
            "cites": [name for name in self.cites if name],
        }
        if self.decision == "Decline":
            return Answer.model_validate(answer | {"argument": self.text})
        limits = Limits(gpus=self.gpus, duration=duration(60 * self.minutes), model_budget=self.model_budget)
        optional = {"prediction": self.prediction or None, "verifies": self.verifies or None}
        return Answer.model_validate(answer | optional | {"method": self.text, "limits": limits})


class Assessment(Shape):
    """A judge's answer to its one question."""

    rationale: str
    """A few sentences, written before the score."""
    score: int = Field(ge=0, le=100, strict=True)
