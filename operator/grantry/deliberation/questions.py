"""What judges and papers' reviewers are shown. Whatever is not in these records cannot reach a prompt."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from openai import AsyncOpenAI

from grantry.api.proposal import Answer
from grantry.api.review import TRIAGE, Judge
from grantry.deliberation.messages import messages
from grantry.deliberation.shapes import Appraisal, Assessment
from grantry.llm.structured import ask
from grantry.protocol.outcomes import Paper

_ASSESSMENT_TOKENS = 6_000  # reasoning models think inside this limit too
_READ_IN_TRIAGE = 1000  # characters of the method, and of the prediction
_READ_OF_A_PAPER = 40_000
_EVIDENCE_READ = 40
_WORD = re.compile(r"[0-9A-Za-z][-.0-9A-Za-z]*[0-9A-Za-z]")


@dataclass(frozen=True)
class Announcement:
    direction: str | None
    brief: str
    task: str | None  # its description only: never the hint or the reference


@dataclass(frozen=True)
class Author:
    lab: str
    name: str
    reputation: float


def _masking(cited: Iterable[str], writer: str) -> Callable[[str], str]:
    """A paper's name holds its author's, and authors mention their own, with or without citing them."""
    masks = {name: f"paper-{at}" for at, name in enumerate(cited, start=1)}
    longest_first = "|".join(map(re.escape, sorted(masks, key=len, reverse=True)))
    names = re.compile(longest_first or "(?!)", re.IGNORECASE | re.ASCII)
    own = re.compile(rf"-{re.escape(writer)}-([0-9a-z]+-)?[0-9]", re.IGNORECASE)  # CALL-WRITER-NUMBER

    def mask(text: str) -> str:
        text = names.sub(lambda found: masks[found[0].lower()], text)
        return _WORD.sub(lambda found: "an-earlier-paper" if own.search(found[0]) else found[0], text)

    return mask


def _as_read(proposal: Answer, writer: str, length: int | None) -> Answer:
    cited = (name for name in proposal.cites if name != proposal.verifies)  # that is another lab's
    mask = _masking(cited, writer)
    parts = {part: getattr(proposal, part) for part in ("title", "method", "prediction", "argument")}
    shown = {part: mask(text)[:length] for part, text in parts.items() if text}
    return proposal.model_copy(update=shown | {"cites": list(map(mask, proposal.cites))})


@dataclass(frozen=True)
class Referral:
    call: Announcement
    judge: Judge
    proposal: Answer
    cost: int
    author: Author | None  # only where reputation is Visible, and never in triage
    writer: str  # the investigator, whose papers' names are kept from the judge

    async def put_to(self, client: AsyncOpenAI, model: str) -> Assessment:
        length = _READ_IN_TRIAGE if self.judge.name == TRIAGE else None
        shown = replace(self, proposal=_as_read(self.proposal, self.writer, length), writer="")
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
    def of(cls, call: Announcement, name: str, paper: Paper, writer: str) -> "Manuscript":
        mask = _masking([name, *paper.cites], writer)
        body = paper.body[:_READ_OF_A_PAPER]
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
