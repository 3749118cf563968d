"""Scores a proposal by the signs in its text that bear on the judge's question, and a paper likewise."""

import math
import re
from typing import Any

from hack.rehearsal.chat import Message
from hack.rehearsal.repertoire import whim

UNDECIDED = 48  # so a proposal that shows none of the signs falls just short of the default minimum
TEMPER = 3  # the most that a judge's own taste adds or takes away

# For each kind of question: a pattern in the proposal, its worth in points, and the judge's remark.
SIGNS = {
    "method|support|sound|rigo|evidence": [
        ("baseline|control", 12, "It has a control."),
        (r"\b(same|equal|both)\b", 8, "It compares like with like."),
        ("seed", 6, "It fixes the seed."),
        (r"\bmeasure", 6, "It says what it measures."),
        (r"\d%", 5, "Its prediction can fail."),
    ],
    "cost|value|money|price": [
        (r"\d%", 10, "It says what the money buys."),
        (r"\d\d%", 18, "The gain would matter."),
        ("replication|refute", 10, "It checks what others rely on."),
        ("untested", -8, "It may well buy nothing."),
    ],
    r"\bbet\b|bold|risk|novel": [
        ("instead", 12, "It leaves the usual path."),
        (r"\b(replace|abandon|grow)", 14, "It drops a standing assumption."),
        (r"untested|\bbet\b", 14, "Nobody knows how it will come out."),
        ("nothing else", -12, "It risks nothing."),
    ],
}


def assess(briefing: Message) -> dict[str, Any]:
    judge, proposal = briefing.about("question"), briefing.about("title")
    text = " ".join(str(proposal.get(part, "")) for part in ("title", "method", "prediction")).lower()
    question = str(judge.get("question", "")).lower()
    concerns = [concern for concern in SIGNS if re.search(concern, question)] or list(SIGNS)
    seen = [sign[1:] for concern in concerns for sign in SIGNS[concern] if re.search(sign[0], text)]
    score = UNDECIDED + sum(points for points, _ in seen) / len(concerns)
    remarks = [remark for _, remark in seen] or ["Nothing in it speaks to my question."]
    if "cost" in question and (cost := briefing.dollars("would cost {}")):
        score -= 2 * math.log1p(cost)
        remarks.append(f"I weighed that against ${cost:,.2f}.")
    score += TEMPER * (2 * whim(judge, text) - 1)
    return {"rationale": " ".join(remarks), "score": max(0, min(100, round(score)))}


def appraise(briefing: Message) -> dict[str, Any]:
    paper = briefing.about("abstract")
    merits = [
        (5 * min(len(paper.get("evidence", [])), 4), "Its numbers have evidence."),
        (10 * (paper.get("outcome") != "Inconclusive"), "It reaches a conclusion."),
        (10 * (paper.get("outcome") == "Positive"), "It reports a gain."),
    ]
    score = UNDECIDED - 10 + sum(points for points, _ in merits) + TEMPER * (2 * whim(paper) - 1)
    remarks = [remark for points, remark in merits if points] or ["It shows nothing."]
    return {"rationale": " ".join(remarks), "score": round(score)}
