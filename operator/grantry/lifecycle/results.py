"""What a run's status says of its result, its spending and its end."""

from collections.abc import Mapping
from datetime import datetime

from grantry.api.resource import Printed
from grantry.api.run import PaperSummary, Result, Ruling, RunSpending, RunStatus
from grantry.lifecycle.conditions import Readiness
from grantry.lifecycle.runs import Finish, RunFacts, Wait, stop_reason
from grantry.money.accounts import Account
from grantry.money.amounts import dollars, printed
from grantry.protocol.outcomes import Conclusion, Grading, Inspection
from grantry.protocol.plans import Snapshot
from grantry.scoring.results import score


def _result(snapshot: Snapshot, grading: Grading | None) -> Result | None:
    return score(snapshot.task.subtasks, grading.output) if snapshot.task and grading else None


def concluded(
    finish: Finish, snapshot: Snapshot, grading: Grading | None, inspection: Inspection | None
) -> Finish:
    if finish.phase == "Failed":
        return finish
    verdict = inspection.verdict if inspection else "NEEDS_REVIEW"
    return finish.model_copy(update={"result": _result(snapshot, grading), "verdict": verdict})


def is_cleared(finish: Finish, ruling: Ruling | None) -> bool | None:
    """None while nobody has decided, and for a run that failed."""
    if finish.phase == "Failed":
        return None
    if ruling:
        return ruling.decision == "Accept"
    return finish.verdict == "PASS" or None


def final_readiness(
    finish: Finish,
    conclusion: Conclusion | None = None,
    grading: Grading | None = None,
    inspection: Inspection | None = None,
) -> Readiness:
    if finish.phase == "Failed":
        return Readiness("Stalled", finish.stop_reason, finish.message)
    notes = {
        "Agent": conclusion.detail if conclusion else "",
        "Grader": grading.problem if grading else "",
        "Inspector": inspection.summary if inspection else "it could not finish.",
    }
    return Readiness(
        "Ready", "Completed", " ".join(f"{who}: {note[:1200]}" for who, note in notes.items() if note)
    )


def run_status(
    facts: RunFacts,
    step: Wait | Finish,
    snapshot: Snapshot,
    grading: Grading | None,
    purses: Mapping[str, Account],
    now: datetime,
) -> RunStatus:
    spent = {name: purse.spent for name, purse in purses.items()}
    total = sum(spent.values())
    paper = facts.conclusion.paper if facts.conclusion else None
    status = RunStatus(
        phase=step.phase,
        attempts=sum(each.stage == "agent" for each in facts.attempts),
        spent=RunSpending(
            compute=dollars(spent["compute"]),
            model=dollars(spent["model"]),
            checks=dollars(spent["checks"] + spent["inspection"]),
            total=dollars(total),
        ),
        paper=paper and PaperSummary.model_validate(paper.model_dump()),
    )
    if isinstance(step, Finish):
        status.stop_reason, status.result, status.verdict = step.stop_reason, step.result, step.verdict
    else:
        status.stop_reason, status.result = stop_reason(facts, now), _result(snapshot, grading)
    score_shown = f"{status.result.normalized:.4f}" if status.result else None
    status.printed = Printed(spent=printed(total), score=score_shown)
    return status
