"""What the inspector's model reads: the case and the record, cut to a number of characters."""

import json
from collections.abc import Mapping
from typing import Any

from grantry.inspector.facts import Facts
from grantry.llm.prompts import as_data, templates
from grantry.llm.structured import Message
from grantry.pod.runner.capture import shortened
from grantry.protocol.outcomes import Violation

SHORTEST_TEXT = 120  # rather than cut texts below this, whole entries are left out

_prompts = templates(__package__)


def _cut(value: Any, length: int) -> Any:
    match value:
        case str():
            return shortened(value, length)
        case dict():
            return {key: _cut(item, length) for key, item in value.items() if item not in ("", None, [])}
        case list():
            return [_cut(item, length) for item in value]
    return value


def fit(value: Any, room: int) -> Any:
    """Shortens the texts in `value` until it fits. If that is not enough, it becomes one text."""
    length = room
    while length >= SHORTEST_TEXT:
        if len(as_data(cut := _cut(value, length))) <= room:
            return cut
        length = length * 2 // 3
    return shortened(json.dumps(_cut(value, SHORTEST_TEXT)), room * 2 // 3)


def _choose(items: Mapping[int, Any], first: set[int], room: int) -> list[Any]:
    """As many items as fit, in order: those in `first`, then the latest, since the results come from them."""
    chosen: list[int] = []
    left = room
    for number in sorted(items, key=lambda number: (number not in first, -number)):
        left -= len(as_data([_cut(items[number], 2 * SHORTEST_TEXT)]))
        if left < 0 and chosen:
            break
        chosen.append(number)
    return [items[number] for number in sorted(chosen)]


def messages(
    facts: Facts, found: list[Violation], room: int, looked_up: list[Any] | None = None
) -> list[Message]:
    """The data in them takes about `room` characters at most. With `looked_up`, the model has no tools."""
    case, steps = facts.case, facts.steps
    brief = case.brief
    exchanges = {number: {"model call": number} | texts for number, texts in facts.model_calls.items()}
    lookups = dict(enumerate(looked_up or []))
    task = brief.model_dump(
        mode="json", include={"description", "hint", "subtasks", "purpose", "proposal"}, exclude_none=True
    )
    grading = case.model_dump(mode="json", include={"metrics", "improved", "grading_problem", "grading_log"})
    parts = {
        "task": fit(task, room // 7),
        "conclusion": fit(case.conclusion.to_json() if case.conclusion else {}, room // 6),
        "grading": fit(grading, room // 10),
        "findings": fit([violation.to_json() for violation in found], room // 10),
        "queries": fit(case.queries, room // 20),
        "exchanges": fit(_choose(exchanges, set(), room // 4), room // 4),
        "lookups": fit(_choose(lookups, set(), room // 4), room // 4),
    }
    left = room - sum(len(as_data(part)) for part in parts.values())
    entries = {step.entry: {"entry": step.entry} | step.texts for step in steps if step.texts}
    cited = {each.command for each in case.paper.evidence} if case.paper else set()
    telling = {
        step.entry for step in steps if step.named_values or step.evaluation_files or step.names_grader
    }
    telling |= {copy.origin.entry for copy in facts.copies}
    shown = _choose(entries, cited | telling, left)
    text = _prompts.get_template("case.md.j2").render(
        **parts,
        open_ended=not brief.subtasks,
        record=fit(shown, left),
        left_out=len(entries) - len(shown),
    )
    system = _prompts.get_template("inspector.md.j2").render(has_tools=looked_up is None)
    return [{"role": "system", "content": system}, {"role": "user", "content": text}]
