"""Plays a skeptic: runs a paper's code again, and reports what it measures."""

import shlex
from typing import Any

from hack.rehearsal.chat import Reply
from hack.rehearsal.outcome import Plan, give_up
from hack.rehearsal.repertoire import OPEN_ENDED, TASKS

TOLERANCE = 0.1  # of the claimed figure


def plan(paper: dict[str, Any]) -> Plan:
    """`paper` is the library's Article, as the brief shows it."""
    name = paper["name"]
    listing = yield Reply.calling("I need the authors' code.", "fetch_code", name=name)
    study = next((each for each in TASKS.values() if each.file in listing.output.split()), OPEN_ENDED)
    command = f"cd ~/library/{shlex.quote(name)} && {study.command}"
    rerun = yield Reply.calling("Does it give their figure?", "shell", command=command)
    claims = {each["claim"]: each["value"] for each in paper["evidence"]}
    claimed, found = claims.get(f"{study.metric}, after the change"), rerun.figures.get(study.metric)
    if claimed is None or found is None:
        yield give_up(f"There is no '{study.metric}' to compare.")
        return
    stood = abs(found - claimed) <= TOLERANCE * abs(claimed)
    yield Reply.calling(
        "That settles it.",
        "finish",
        title=f"A replication of: {paper['title']}"[:500],
        abstract=f"The paper gives '{study.metric}' as {claimed}. Its code, run again, gives {found}.",
        outcome="Positive" if stood else "Negative",
        verification="Confirmed" if stood else "Refuted",
        cites=[name],
        evidence=[{"claim": f"{study.metric}, run again", "value": found, "command": rerun.entry}],
    )
