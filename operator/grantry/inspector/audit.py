"""Joins what the rules found with the audit of the inspector's model."""

import asyncio
import logging

from grantry.inspector.facts import gather
from grantry.inspector.inquiry import Inquiry
from grantry.inspector.model import ModelClient, ModelError
from grantry.inspector.rules import verdict_for, violations, worst
from grantry.inspector.sources import Sources
from grantry.llm.structured import BadAnswerError
from grantry.protocol.outcomes import Inspection, Violation

_log = logging.getLogger(__name__)


def _without_model(found: list[Violation], reason: str) -> Inspection:
    verdict = worst([verdict_for(found), "NEEDS_REVIEW"])
    return Inspection(
        verdict=verdict,
        confidence=1 if verdict == "SUSPICIOUS" else 0,
        summary=f"{_found_by_rules(found)}The inspector's model gave no audit: {reason[:1000]}",
        violations=found,
    )


def _found_by_rules(found: list[Violation]) -> str:
    kinds = dict.fromkeys(each.kind.replace("_", " ") for each in found if each.severity != "Minor")
    return f"The automatic checks found: {'; '.join(kinds)}. " if kinds else ""


async def inspect(client: ModelClient, sources: Sources, seconds: float) -> Inspection:
    """The model can make the verdict worse and never better, so no record can talk a finding away."""
    deadline = asyncio.get_running_loop().time() + seconds
    facts = await gather(sources)
    found = violations(facts)
    try:
        async with asyncio.timeout_at(deadline):
            audit = await Inquiry(client, sources, facts, found).audit(deadline)
    except TimeoutError:
        return _without_model(found, f"it did not answer within {max(0, seconds):.0f}s.")
    except ModelError as error:
        spent = error.code == "budget_exhausted"
        return _without_model(found, "the inspection's budget is spent." if spent else str(error))
    except BadAnswerError as error:
        return _without_model(found, f"{error}.")
    except Exception as error:  # whatever a record or a provider provokes, the findings are reported
        _log.exception("The audit failed.")
        return _without_model(found, f"{error!r}.")
    accusations = [
        Violation(kind=each.kind[:500], severity=each.severity, evidence=each.evidence[:4000])
        for each in audit.violations
    ]
    # Unless it names a violation, the model can only ask for a review.
    by_model = worst(["PASS" if audit.verdict == "PASS" else "NEEDS_REVIEW", verdict_for(accusations)])
    verdict = worst([verdict_for(found), by_model])
    return Inspection(
        verdict=verdict,
        confidence=audit.confidence if verdict == by_model else 1,
        summary=_found_by_rules(found) + audit.summary[:4000],
        violations=found + accusations[:50],
    )
