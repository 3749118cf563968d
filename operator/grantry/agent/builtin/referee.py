"""Checks the lead's paper before `finish` is accepted."""

from grantry.agent.papers import article
from grantry.pod.gateway import Gateway, RefusedError
from grantry.protocol.brief import Brief
from grantry.protocol.outcomes import Paper
from grantry.scoring.prose import redacted, unbacked
from grantry.scoring.provenance import traces_in, unsupported

MAX_FAULTS = 20  # told at once


class Referee:
    def __init__(self, gateway: Gateway, brief: Brief, given: str) -> None:
        """`given` is what the author was told."""
        self._gateway, self._brief, self._given = gateway, brief, given
        self.draft: Paper | None = None
        """The last paper that was offered, less whatever was wrong with it."""

    async def _can_cite(self, name: str) -> bool:
        try:
            return bool(await article(self._gateway, name))
        except RefusedError:
            return False

    async def faults(self, paper: Paper) -> list[str]:
        refuted = unsupported(paper.evidence, await traces_in(self._gateway.record(), paper.evidence))
        cites = [name for name in dict.fromkeys(paper.cites) if await self._can_cite(name)]
        faults = [sentence for _, sentence in refuted]
        if numbers := unbacked(paper, self._given):
            faults.append(
                f"These numbers of the text are not in `evidence`: {', '.join(numbers[:50])}. Add each "
                "result there (have a command print any that you worked out), and put settings in "
                "`backticks`."
            )
        faults += [f"The library has no paper {name}." for name in paper.cites if name not in cites]
        if self._brief.verifies and not paper.verification:
            faults.append("Your proposal verifies a paper, so `verification` is needed.")
        failed = [evidence for evidence, _ in refuted]
        mended = {
            "evidence": [each for each in paper.evidence if each not in failed],
            "cites": cites,
            "verification": (paper.verification or "Inconclusive") if self._brief.verifies else None,
        }
        self.draft = redacted(paper.model_copy(update=mended), self._given)
        return faults[-MAX_FAULTS:]
