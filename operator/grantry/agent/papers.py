"""Checks the built-in agent's paper before it is accepted, and reads one that another agent left."""

from pathlib import Path

from pydantic import Field, ValidationError

from grantry.agent import reading
from grantry.pod.folders import open_regular
from grantry.pod.gateway import Gateway, RefusedError
from grantry.protocol.brief import Brief
from grantry.protocol.faults import describe
from grantry.protocol.outcomes import Conclusion, Evidence, Paper
from grantry.protocol.record import Command
from grantry.scoring.prose import redacted, unbacked
from grantry.scoring.provenance import Trace, trace, unsupported

PAPER_FILE = "paper.json"
MAX_PAPER_BYTES = 2 * 2**20
MAX_FAULTS = 20  # told at once


async def _traces(gateway: Gateway, paper: Paper) -> list[Trace]:
    if not (values := {each.value for each in paper.evidence}):
        return []
    entries = gateway.record()
    return [
        trace(each.number, each.event, values) async for each in entries if isinstance(each.event, Command)
    ]


def _verifies(brief: Brief) -> bool:
    return bool(brief.proposal and brief.proposal.verifies)


class Referee:
    def __init__(self, gateway: Gateway, brief: Brief, given: str) -> None:
        """`given` is what the author was told."""
        self._gateway, self._brief, self._given = gateway, brief, given
        self.draft: Paper | None = None
        """The last paper that was offered, less whatever was wrong with it."""

    async def _can_cite(self, name: str) -> bool:
        try:
            return bool(await reading.article(self._gateway, name))
        except RefusedError:
            return False

    async def faults(self, paper: Paper) -> list[str]:
        refuted = unsupported(paper.evidence, await _traces(self._gateway, paper))
        cites = [name for name in dict.fromkeys(paper.cites) if await self._can_cite(name)]
        faults = [sentence for _, sentence in refuted]
        if numbers := unbacked(paper, self._given):
            faults.append(
                f"These numbers of the text are not in `evidence`: {', '.join(numbers[:50])}. Add each "
                "result there (have a command print any that you worked out), and put settings in "
                "`backticks`."
            )
        faults += [f"The library has no paper {name}." for name in paper.cites if name not in cites]
        if _verifies(self._brief) and not paper.verification:
            faults.append("Your proposal verifies a paper, so `verification` is needed.")
        mended = {
            "evidence": [each for each in paper.evidence if each not in [bad for bad, _ in refuted]],
            "cites": cites,
            "verification": (paper.verification or "Inconclusive") if _verifies(self._brief) else None,
        }
        self.draft = redacted(paper.model_copy(update=mended), self._given)
        return faults[-MAX_FAULTS:]


class _LeftEvidence(Evidence):
    command: int = 0  # an agent that runs whole does not know the entries' numbers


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
        if _verifies(brief) and not paper.verification:
            raise ValueError("the proposal verifies a paper, so it needs `verification`")
    except FileNotFoundError:
        return
    except (OSError, ValueError) as error:
        conclusion.detail = f"{PAPER_FILE} was not taken: {error}. {conclusion.detail}".strip()[:4000]
        return
    traces, homeless = await _traces(gateway, paper), list[Evidence](paper.evidence)
    for each in [*reversed(traces), *traces[-1:]]:
        for evidence in homeless:
            evidence.command = each.entry
        homeless = [evidence for evidence, _ in unsupported(homeless, traces)]
    conclusion.paper = Paper.model_validate(paper.model_dump())
