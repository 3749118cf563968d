"""What the report says of a city, or of one call. Amounts are dollars.

A report gets forwarded, so nothing here can hold a reference, a normalized score, a hint or a block list.
"""

from datetime import datetime

from grantry.api.call import Form
from grantry.api.fields import Model
from grantry.api.proposal import JudgeReview
from grantry.api.run import PaperOutcome
from grantry.money.accounts import Kind
from grantry.protocol.library import Article
from grantry.protocol.rescoring import JudgeSummary

REPORT_PATH = "/cities/{city}/report"  # GET: a ReportQuery gives a Report

# The most that a report shows. Its totals are of everything.
MAX_SHARES = 8
MAX_INTERVALS = 120
MAX_CALLS = 24
MAX_RANKINGS = 5
MAX_PLACES = 20  # of each ranking, and ten times as many in the report of one call
MAX_DECLINES = 5  # likewise
MAX_SPLITS = 3
MAX_POINTS = 400
MAX_PAPERS = 24
MAX_EVIDENCE = 10
MAX_CHECKS = 10
MAX_TEXT = 1500
MAX_BODY = 6000
BANDS = 20  # of scores from 0 to 100


class ReportQuery(Model):
    call: str | None = None


class Balance(Model):
    limit: float
    """The city's pool, or the call's budget."""
    spent: float
    reserved: float
    unclaimed: float
    faults: int
    """How many of the ledger's checks fail, in the whole city."""


class Share(Model):
    name: str
    kind: Kind | None = None
    amount: float


class Breakdown(Model):
    """With `rest`, the shares add up to what was spent."""

    shares: list[Share]
    others: int
    rest: float


class Interval(Model):
    start: datetime
    spent: dict[str, float]
    """By purpose."""


class Spending(Model):
    by_purpose: dict[str, float]
    by_account: Breakdown
    by_lab: Breakdown
    """The share with no name is what no lab spent."""
    first: datetime | None = None
    last: datetime | None = None
    """The times of the first charge and the last."""
    step: int
    """The seconds in an interval."""
    intervals: list[Interval]
    """Those in which something was charged."""


class CallLine(Model):
    id: int
    name: str
    form: Form | None = None
    """Known from the award, as is the brief."""
    brief: str | None = None
    opened_at: datetime
    closed_at: datetime | None = None
    deleted: bool
    budget: float
    spent: float
    proposed: int
    declined: int
    funded: int


class Place(Model):
    """A proposal in its call's order."""

    position: int
    name: str
    author: str
    title: str
    outcome: str | None = None
    """The award's reason."""
    rank: int | None = None
    score: float | None = None
    handicap: float | None = None
    cost: float | None = None
    scores: dict[str, float] = {}
    """By judge."""


class Decline(Model):
    author: str
    title: str
    argument: str
    times: int
    """How many gave these very words."""


class Ranking(Model):
    call: CallLine
    minimum_score: float | None = None
    line: int
    """The position of the last that was funded."""
    places: list[Place]
    funded_bands: list[int]
    all_bands: list[int]
    """How many of its proposals, shown or not, scored in each band."""
    declines: list[Decline]


class JudgeProfile(JudgeSummary):
    question: str | None = None
    bands: list[int]


class Split(Model):
    """A proposal on which the judges were far apart."""

    call: str
    title: str
    reviews: list[JudgeReview]


class Effort(Model):
    """A run that a panel's score paid for."""

    name: str
    score: float
    seconds: float
    cost: float
    cleared: bool | None = None
    outcome: PaperOutcome | None = None


class Exhibit(Article):
    """One that is not cleared, or whose run was shown the hint, has no text, and its name for a title."""

    hinted: bool = False
    more_figures: int = 0
    """The metrics and evidence that there was no room for."""
    all_verifications: int = 0


class Totals(Model):
    calls: int
    proposed: int
    declined: int
    funded: int
    running: int
    ended: int
    uncleared: int
    """Of those that ended."""
    efforts: int
    papers: int
    standings: dict[str, int]
    """Of the cleared papers."""


class Report(Model):
    city: str
    call: str | None = None
    balance: Balance
    totals: Totals
    spending: Spending
    calls: list[CallLine]
    """The newest, oldest first. So are the rankings."""
    rankings: list[Ranking]
    judges: list[JudgeProfile]
    """Over the calls that have a ranking here, as are the splits."""
    splits: list[Split]
    efforts: list[Effort]
    papers: list[Exhibit]
