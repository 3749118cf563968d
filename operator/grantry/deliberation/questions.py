"""What judges and papers' reviewers are shown. Whatever is not in these records cannot reach a prompt."""

import hashlib
from dataclasses import dataclass

from openai import AsyncOpenAI

from grantry.api.proposal import Answer
from grantry.api.review import TRIAGE, Judge
from grantry.deliberation.messages import messages
from grantry.deliberation.shapes import Appraisal, Assessment
from grantry.llm.structured import ask
from grantry.protocol.outcomes import Paper
from grantry.society.awards import Applicant
from grantry.society.blinding import masking

_ASSESSMENT_TOKENS = 6_000  # reasoning models think inside this limit too
_READ_IN_TRIAGE = 1000  # characters of the method, and of the prediction
_READ_OF_A_PAPER = 40_000
_EVIDENCE_READ = 40


@dataclass(frozen=True)
class Announcement:
    direction: str | None
    brief: str
    task: str | None  # its description only: never the hint or the reference

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.direction, self.brief, self.task)))


@dataclass(frozen=True)
class Author:
    lab: str
    name: str
    reputation: float


def _as_read(call: Announcement, proposal: Answer, writer: Applicant, length: int | None) -> Answer:
    cited = (name for name in proposal.cites if name != proposal.verifies)  # that is another lab's
    parts = proposal.model_dump(include={"title", "method", "prediction", "argument"}, exclude_none=True)
    mask = masking(writer, cited, call.text, "\n".join(parts.values()))
    shown = {part: mask(text)[:length] for part, text in parts.items()}
    return proposal.model_copy(update=shown | {"cites": list(map(mask, proposal.cites))})


@dataclass(frozen=True)
class Referral:
    call: Announcement
    judge: Judge
    proposal: Answer
    cost: int
    author: Author | None  # only where reputation is Visible, and never in triage
    writer: Applicant  # whose names are kept out of the proposal

    async def put_to(self, client: AsyncOpenAI, model: str) -> Assessment:
        length = _READ_IN_TRIAGE if self.judge.name == TRIAGE else None
        shown = vars(self) | {
            "proposal": _as_read(self.call, self.proposal, self.writer, length),
            "writer": None,
        }
        return await ask(client, model, messages("judge", shown), Assessment, max_tokens=_ASSESSMENT_TOKENS)


def review_key(judge: Judge, proposal: Answer, *, visible: bool) -> str:
    """Changes when a review must be written again. A new weight needs none."""
    asked = f"{judge.model_dump_json(exclude={'weight'})}{proposal.model_dump_json()}{visible}"
    return hashlib.sha256(asked.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Manuscript:
    """Nothing here tells of the author, the panel's scores, the grader's, or the form of the call."""

    call: Announcement
    paper: dict[str, object]

    @classmethod
    def of(cls, call: Announcement, name: str, paper: Paper, writer: Applicant) -> "Manuscript":
        body = paper.body[:_READ_OF_A_PAPER]
        mask = masking(writer, [name, *paper.cites], call.text, f"{paper.title}\n{paper.abstract}\n{body}")
        shown: dict[str, object] = {
            "title": mask(paper.title),
            "abstract": mask(paper.abstract),
            "body": mask(body) + " [cut short for review]" * (body != paper.body),
            "outcome": paper.outcome,
            "evidence": [[mask(each.claim), each.value] for each in paper.evidence[:_EVIDENCE_READ]],
        }
        return cls(call, shown)

    async def put_to(self, client: AsyncOpenAI, model: str) -> Appraisal:
        return await ask(client, model, messages("reviewer", self), Appraisal, max_tokens=_ASSESSMENT_TOKENS)
