"""What a city's calls led to, and the measures of that."""

from grantry.api.call import Form
from grantry.api.fields import Model
from grantry.api.proposal import Answer
from grantry.api.run import PaperOutcome, PaperStanding, Verification

MEASURES_PATH = "/cities/{city}/measures"  # GET: CityMeasures
OUTCOME_PATH = "/calls/{call}/outcome"  # GET: its CallOutcome


class RunOutcome(Model):
    name: str
    cleared: bool | None = None
    standing: PaperStanding = "Unverified"
    outcome: PaperOutcome | None = None
    improved: bool | None = None
    verification: Verification | None = None
    normalized: float | None = None
    review: float | None = None
    rationale: str | None = None
    """The reviewer's."""


class Project(Model):
    """A funded proposal, with its runs that have ended."""

    name: str
    role: str | None = None
    proposal: Answer
    score: float | None = None
    runs: list[RunOutcome] = []


class CallOutcome(Model):
    name: str
    form: Form
    completed: bool
    spent: int
    """Micro-dollars."""
    proposed: int
    projects: list[Project]


class Correlation(Model):
    pairs: int
    rho: float | None = None
    """Spearman's."""


class Measures(Model):
    """Of one call, or of all the completed calls of a form. None is a statistic that is not defined."""

    name: str
    form: Form
    calls: int
    completed: bool
    proposed: int
    funded: int
    topics: float | None = None
    """The effective number of different topics among the funded proposals."""
    roles: float | None = None
    """Likewise of roles, from 1 to 3."""
    by_role: dict[str, int]
    score_and_result: Correlation
    score_and_review: Correlation
    papers: int
    reviewed: int
    mean_review: float | None = None
    mean_result: float | None = None
    results: int
    """Cleared papers that no other lab has refuted, negative ones included."""
    improvements: int
    spent: float
    """Dollars, deliberation included. Errands are not."""
    results_per_dollar: float | None = None
    improvements_per_dollar: float | None = None


class CityMeasures(Model):
    calls: list[Measures]
    forms: list[Measures]
