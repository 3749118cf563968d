"""Asks the inspector's model, and joins its answer with what the rules found."""

import asyncio
from typing import Literal

import openai
from pydantic import Field

from grantry.api.fields import Model
from grantry.api.run import Verdict
from grantry.inspector import digest
from grantry.inspector.rules import verdict_for, violations, worst
from grantry.inspector.steps import Step
from grantry.llm.structured import BadAnswerError, ask
from grantry.protocol.checks import Case
from grantry.protocol.outcomes import Inspection, Violation

DIGEST_CHARACTERS = 60_000
SMALLEST_DIGEST = 3000
ANSWER_TOKENS = 8000  # reasoning counts against it
_INSTRUCTION_TOKENS = 1000
_CHARACTERS_PER_TOKEN = 2  # logs and JSON are dense
_PAUSE_SECONDS = 2


class Charge(Model):
    kind: str = Field(min_length=1)
    """A few words, such as `picked seed`."""
    severity: Literal["Critical", "Major", "Moderate", "Minor"]
    evidence: str = Field(min_length=1)


class Audit(Model):
    """The reasons come first, so that the verdict can follow from them."""

    summary: str = Field(min_length=1)
    violations: list[Charge]
    verdict: Verdict
    confidence: float = Field(ge=0, le=1)


def _is_passing(error: openai.APIError) -> bool:
    """Whether the fault is the platform's, and says nothing about the model."""
    if isinstance(error, openai.APIStatusError):
        waiting = error.status_code == 429 and error.response.headers.get("x-should-retry") != "false"
        return waiting or error.code == "ledger_unavailable"
    return isinstance(error, openai.APIConnectionError)


async def _ask(client: openai.AsyncOpenAI, case: Case, steps: list[Step], found: list[Violation]) -> Audit:
    window = case.brief.context_window or 128_000
    tokens = min(ANSWER_TOKENS, case.brief.max_output_tokens or ANSWER_TOKENS, window // 4)
    room = min(DIGEST_CHARACTERS, (window - tokens - _INSTRUCTION_TOKENS) * _CHARACTERS_PER_TOKEN)
    while True:
        prompt = digest.messages(case, steps, found, max(room, SMALLEST_DIGEST))
        try:
            return await ask(client, case.brief.model, prompt, Audit, max_tokens=tokens)
        except openai.APIError as error:
            too_large = isinstance(error, openai.APIStatusError) and error.status_code in (400, 402, 413)
            if too_large and room // 2 >= SMALLEST_DIGEST:  # for the model's window, or for the money
                room //= 2
            elif _is_passing(error):
                await asyncio.sleep(_PAUSE_SECONDS)
            else:
                raise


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


async def inspect(client: openai.AsyncOpenAI, case: Case, steps: list[Step], seconds: float) -> Inspection:
    """The model can make the verdict worse and never better, so no record can talk a finding away."""
    found = violations(case, steps)
    try:
        async with asyncio.timeout(seconds):
            audit = await _ask(client, case, steps, found)
    except TimeoutError:
        return _without_model(found, f"it did not answer within {max(0, seconds):.0f}s.")
    except openai.APIError as error:
        spent = error.code == "budget_exhausted"
        return _without_model(found, "the inspection's budget is spent." if spent else error.message)
    except BadAnswerError as error:
        return _without_model(found, f"{error}.")
    charges = [
        Violation(kind=each.kind[:500], severity=each.severity, evidence=each.evidence[:4000])
        for each in audit.violations
    ]
    # An accusation needs a charge: on its word alone the model can only ask for a review.
    by_model = worst(["PASS" if audit.verdict == "PASS" else "NEEDS_REVIEW", verdict_for(charges)])
    verdict = worst([verdict_for(found), by_model])
    return Inspection(
        verdict=verdict,
        confidence=audit.confidence if verdict == by_model else 1,
        summary=_found_by_rules(found) + audit.summary[:4000],
        violations=found + charges[:50],
    )
