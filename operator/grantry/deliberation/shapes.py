"""What a model must answer. Flat, with no length limits in the schema, so that any server can honour it."""

from functools import lru_cache
from types import GenericAlias
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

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

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.decision == "Propose" and not (self.minutes and self.model_budget):
            raise ValueError("a proposal needs minutes and a model_budget above 0")
        self.answer()
        return self

    def answer(self) -> Answer:
        answer = self.model_dump(include={"decision", "title", "cites"})
        if self.decision == "Decline":
            return Answer.model_validate(answer | {"argument": self.text})
        limits = Limits(gpus=self.gpus, duration=duration(60 * self.minutes), model_budget=self.model_budget)
        optional = {"prediction": self.prediction or None, "verifies": getattr(self, "verifies", "") or None}
        return Answer.model_validate(answer | optional | {"method": self.text, "limits": limits})


@lru_cache(maxsize=64)
def response_citing(papers: tuple[str, ...], checkable: tuple[str, ...] | None = None) -> type[Response]:
    """With the library's names in the schema, a strict server cannot invent a citation.

    Only the `checkable` may be verified; by default that is all of them.
    """
    if not papers:
        return Response
    cites: Any = GenericAlias(list, Literal[papers]), Field(description="Library papers that this builds on.")
    checked = Field(description="Another lab's paper that this replicates or tries to refute, or empty.")
    verifies: Any = Literal[("", *(papers if checkable is None else checkable))], checked
    return create_model(
        "Response", __base__=Response, __doc__=Response.__doc__, cites=cites, verifies=verifies
    )


class Assessment(Shape):
    """A judge's answer to its one question."""

    rationale: str
    """A few sentences, written before the score."""
    score: int = Field(ge=0, le=100, strict=True)


class Appraisal(Assessment):
    """A reviewer's judgement of a finished paper."""


class Assignment(Response):
    """A project, and who is to do it."""

    decision: Literal["Propose"]
    investigator: str


class Plan(Shape):
    """The projects to fund, the most valuable first."""

    assignments: list[Assignment]

    @model_validator(mode="after")
    def _one_each(self) -> Self:
        if len({each.investigator for each in self.assignments}) < len(self.assignments):
            raise ValueError("an investigator can have only one project")
        return self


def plan_for(roster: tuple[str, ...], papers: tuple[str, ...]) -> type[Plan]:
    who: Any = Literal[roster], ...
    assignment = create_model("Assignment", __base__=(Assignment, response_citing(papers)), investigator=who)
    assignments: Any = GenericAlias(list, assignment), ...
    return create_model("Plan", __base__=Plan, __doc__=Plan.__doc__, assignments=assignments)
