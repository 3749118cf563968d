"""Plays a skeptic: measures the baseline and then a paper's code, and says whether the finding held."""

import shlex
from collections.abc import Generator
from typing import Any

from hack.rehearsal.chat import Reply
from hack.rehearsal.outcome import Outcome, Plan, give_up
from hack.rehearsal.repertoire import EXPERIMENT, OPEN_ENDED, study_in_workspace


def _measure(conditions: dict[str, str], why: str) -> Generator[Reply, Outcome, dict[str, Outcome]]:
    measured = {}
    for condition, command in conditions.items():
        fresh = f"export GRANTRY_SEED=$((GRANTRY_SEED + 1)); {command}"
        measured[condition] = yield Reply.calling(f"{why}, {condition}.", "shell", command=fresh)
    return measured


def plan(paper: dict[str, Any], method: str) -> Plan:
    """`paper` is the library's Article, as the brief shows it. `method` is the skeptic's own."""
    name = paper["name"]
    listing = yield Reply.calling("I need the authors' code.", "fetch_code", name=name)
    study = study_in_workspace(listing.output)
    conditions = study.conditions(method)
    if study is OPEN_ENDED:
        yield Reply.calling("I need a baseline of my own.", "write", path=study.file, content=EXPERIMENT)
    before = yield from _measure(conditions, "The baseline")
    copy = f"cp ~/library/{shlex.quote(name)}/{study.file} ."
    yield Reply.calling("Now the authors' version.", "shell", command=copy)
    after = yield from _measure(conditions, "Their method")

    sentences, evidence, held = [], [], 0
    for condition in conditions:
        old, new = (each[condition].figures.get(study.metric) for each in (before, after))
        if not old or new is None:
            yield give_up(f"The experiment printed no '{study.metric}'.")
            return
        holds = study.outcome(old, new) == paper["outcome"]
        held += holds
        sentences.append(
            f"It {'holds' if holds else 'fails'} {condition}: '{study.metric}' goes from {old} to {new}."
        )
        evidence += [
            {
                "claim": f"{study.metric} of {whose}, {condition}",
                "value": value,
                "command": each[condition].entry,
            }
            for whose, value, each in (("the baseline", old, before), ("their method", new, after))
        ]
    stood = 2 * held > len(conditions)
    yield Reply.calling(
        "That settles it.",
        "finish",
        title=f"A test of: {paper['title']}"[:500],
        abstract=" ".join(["I measured the paper's finding against a baseline of my own.", *sentences]),
        outcome="Positive" if stood else "Negative",
        verification="Confirmed" if stood else "Refuted",
        cites=[name],
        evidence=evidence,
    )
