"""Reads papers: one of the library, and the one that a third-party agent left in its workspace."""

from pathlib import Path

from pydantic import Field, ValidationError

from grantry.pod.folders import open_regular
from grantry.pod.gateway import Gateway
from grantry.protocol import library
from grantry.protocol.brief import Brief
from grantry.protocol.outcomes import Conclusion, Evidence, Paper
from grantry.protocol.validation import describe
from grantry.scoring.provenance import last_sources, traces_in

PAPER_FILE = "paper.json"
MAX_PAPER_BYTES = 2 * 2**20


async def article(gateway: Gateway, name: str) -> library.Article:
    return await gateway.get(library.PAPER_PATH.format(name=name), library.Article)


class _LeftEvidence(Evidence):
    command: int = 0  # a third-party agent does not know the entries' numbers


class _LeftPaper(Paper):
    evidence: list[_LeftEvidence] = Field([], max_length=200)  # type: ignore[assignment]


def _read(path: Path) -> _LeftPaper:
    with open_regular(path) as file:
        content = file.read(MAX_PAPER_BYTES + 1)
    if len(content) > MAX_PAPER_BYTES:
        raise ValueError(f"it is larger than {MAX_PAPER_BYTES:,} bytes")
    try:
        return _LeftPaper.model_validate_json(content.decode("utf-8-sig"))
    except ValidationError as error:
        raise ValueError(describe(error)) from None


async def add_left_paper(conclusion: Conclusion, workspace: Path, gateway: Gateway, brief: Brief) -> None:
    """Each number is given the last entry that bears it out or, for the checks to fault, the last of all."""
    try:
        paper = _read(workspace / PAPER_FILE)
        if brief.verifies and not paper.verification:
            raise ValueError("the proposal verifies a paper, so it needs `verification`")
    except FileNotFoundError:
        return
    except (OSError, ValueError) as error:
        conclusion.detail = f"{PAPER_FILE} was not taken: {error}. {conclusion.detail}".strip()[:4000]
        return
    if traces := await traces_in(gateway.record(), paper.evidence):
        sources = last_sources([each.value for each in paper.evidence], traces)
        for evidence, entry in zip(paper.evidence, sources, strict=True):
            evidence.command = entry or traces[-1].entry
    conclusion.paper = Paper.model_validate(paper.model_dump())
