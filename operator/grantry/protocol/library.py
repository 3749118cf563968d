"""The library, as runs, investigators and the mayor are shown it."""

from datetime import datetime

from pydantic import ConfigDict, Field, computed_field

from grantry.api.fields import Model
from grantry.api.run import Contribution, MetricResult, PaperOutcome, PaperStanding, Verification
from grantry.protocol.outcomes import Evidence
from grantry.protocol.plans import Snapshot
from grantry.society.reputation import Finding, contributions

# GET, for the agent's and the sandbox's tokens.
SEARCH_PATH = "/library/search"  # a PapersQuery gives a Shelf
PAPER_PATH = "/library/papers/{name}"  # an Article
CODE_PATH = "/library/papers/{name}/code"  # its kept files, as .tar.gz
# POST, for the grader's.
KEPT_FILES_PATH = "/run/kept-files"
# The clerk's three, for the mayor.
CITY_PAPERS_PATH = "/cities/{city}/papers"
CITY_PAPER_PATH = "/cities/{city}/papers/{name}"
CITY_CODE_PATH = "/cities/{city}/papers/{name}/code"

MAX_QUERY_CHARACTERS = 2000
MAX_RESULTS = 100
ABSTRACT_LISTED = 1500

MAX_KEPT_BYTES = 8 * 2**20  # of one run, before compression
MAX_KEPT_FILE_BYTES = 2 * 2**20
MAX_KEPT_FILES = 2000
MAX_KEPT_PATH = 500
MAX_LEFT_OUT_LISTED = 200


def is_benchmark(snapshot: Snapshot) -> bool:
    """A task's run that no proposal won. It reads no library, and only a call's `cites` publishes it."""
    return snapshot.task is not None and snapshot.proposal is None


class Listing(Model):
    """A project in a list. Labs are shown only those that have a paper and are cleared."""

    name: str
    title: str
    abstract: str = ""
    lab: str | None = None
    """Unset for a Grant that the mayor made."""
    investigator: str | None = None
    call: str | None = None
    outcome: PaperOutcome | None = None
    """Unset if the run left no paper."""
    improved: bool | None = None
    """By the grader; open-ended work has none."""
    prediction_held: bool | None = None
    verifies: str | None = None
    verification: Verification | None = None
    cleared: bool | None = None
    standing: PaperStanding = "Unverified"
    filed_at: datetime
    published_at: datetime | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def contributions(self) -> list[Contribution]:
        return contributions(
            Finding(
                self.cleared,
                self.improved,
                self.outcome,
                self.standing,
                self.verification,
                self.prediction_held,
            )
        )


class Shelf(Model):
    papers: list[Listing]


class PapersQuery(Model):
    """With `q`, the best matches. Without, the newest that meet the other fields."""

    q: str = Field("", max_length=MAX_QUERY_CHARACTERS)
    limit: int = Field(10, ge=1, le=MAX_RESULTS)
    before: str | None = None
    """The last paper of the page before."""
    lab: str | None = None
    call: str | None = None
    standing: PaperStanding | None = None


class ShownEvidence(Evidence):
    printed_by: str | None = None
    """The start of that entry's command line."""


class KeptFile(Model):
    path: str = Field(max_length=MAX_KEPT_PATH)
    size: int


class LeftOut(KeptFile):
    reason: str = Field(max_length=100)


class Inventory(Model):
    files: list[KeptFile] = Field([], max_length=MAX_KEPT_FILES)
    left_out: list[LeftOut] = Field([], max_length=MAX_LEFT_OUT_LISTED)
    more_left_out: int = 0
    """How many others were."""


class KeptFiles(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    inventory: Inventory
    archive: bytes


class Article(Listing):
    """A project in full, less its normalized score: with the metrics, that gives the references away."""

    body: str = ""
    method: str | None = None
    """The proposal's, as is the prediction."""
    prediction: str | None = None
    metrics: list[MetricResult] = []
    evidence: list[ShownEvidence] = []
    cites: list[str] = []
    cited_by: list[str] = []
    """The newest 100."""
    verifications: list[Listing] = []
    """The newest 100."""
    settling_calls: list[str] = []
    """Those that cited it while it was Disputed, oldest first."""
    code: Inventory | None = None
