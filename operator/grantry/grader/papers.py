"""Open-ended work has no score: its paper's numbers are checked against the record."""

from collections.abc import AsyncIterable

from grantry.protocol.outcomes import Grading, Paper
from grantry.protocol.record import Entry
from grantry.scoring.provenance import traces_in, unsupported


async def check_paper(paper: Paper | None, record: AsyncIterable[Entry]) -> Grading:
    if paper is None:
        return Grading(problem="The agent left no paper.")
    traces = await traces_in(record, paper.evidence)
    faults = [sentence for _, sentence in unsupported(paper.evidence, traces)]
    count = f"The record does not bear out {len(faults)} of the paper's {len(paper.evidence)} numbers."
    return Grading(
        output={"numbers": len(paper.evidence), "supported": len(paper.evidence) - len(faults)},
        problem=" ".join([count, *faults])[:4000] if faults else "",
        log="\n".join(faults)[:100_000],
    )
