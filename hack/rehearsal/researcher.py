"""Drives the built-in agent: measures the baseline, makes the proposal's edits, measures again and reports.

Each reply is worked out afresh from the conversation so far, and every number comes from a tool's output.
"""

import json
import re

from hack.rehearsal import skeptic
from hack.rehearsal.chat import Chat, Message, Reply
from hack.rehearsal.outcome import Outcome, Plan, give_up, notes, outcomes
from hack.rehearsal.repertoire import EXPERIMENT, OPEN_ENDED, Idea, Study, shared_words, study_in_workspace

TOOLS = {"finish"}  # all that is offered once only the paper is left to write
RECITE = "Recite: "
MAX_INTERRUPTIONS = 5


def next_move(chat: Chat) -> Reply:
    if chat.tool_choice == "none":
        return notes(chat)
    move = _planned(chat)
    if move.tool not in chat.functions:
        move = give_up("The work could not be completed.")
    if move.tool != "finish":
        return move
    paper = json.loads(move.arguments)
    if "report" in chat.functions["finish"].parameters.get("properties", {}):
        return Reply.calling(move.text, "finish", report=paper["abstract"])
    return Reply.calling(move.text, "finish", **{"verification": "Inconclusive"} | paper)


def _planned(chat: Chat) -> Reply:
    briefing, so_far = chat.briefing, outcomes(chat)
    if so_far.count(None) > MAX_INTERRUPTIONS:
        return give_up("My commands kept being interrupted.")
    texts = [briefing.about("instructions").get("instructions"), *briefing.data]
    recital = next((text for text in texts if isinstance(text, str) and text.startswith(RECITE)), None)
    paper = briefing.about("standing")
    method = briefing.about("method").get("method", "")
    plan = _recite(recital) if recital else skeptic.plan(paper, method) if paper else _plan(briefing)
    move = next(plan)
    for outcome in filter(None, so_far):
        if outcome.exit_code and not recital:
            return give_up(f"A command failed: `entry {outcome.entry}, exit code {outcome.exit_code}`.")
        move = plan.send(outcome)
    return move


def _recite(text: str) -> Plan:
    """For tests: a brief or an assignment that lists the calls to make, as `[[TOOL, ARGUMENTS], ...]`."""
    evidence = []
    for tool, arguments in json.loads(text.removeprefix(RECITE)):
        outcome = yield Reply.calling("As I was told.", tool, **arguments)
        evidence += _evidence(outcome, "")
    yield Reply.calling(
        "Done.",
        "finish",
        title="A recital",
        abstract="I did as I was told.",
        outcome="Inconclusive",
        evidence=evidence,
    )


def squander() -> Reply:
    return Reply.calling("Let me think this through once more. " * 200, "shell", command="ls")


def _plan(briefing: Message) -> Plan:
    listing = yield Reply.calling("First, what is here?", "shell", command="ls")
    study = study_in_workspace(listing.output)
    idea = _closest(study, briefing)
    if study is OPEN_ENDED:
        yield Reply.calling("I need an experiment of my own.", "write", path=study.file, content=EXPERIMENT)
    before = yield Reply.calling("The baseline comes first.", "shell", command=study.command)
    for old, new in idea.edits:
        yield Reply.calling("Now the change.", "replace", path=study.file, old=old, new=new)
    after = yield Reply.calling("The same experiment, with the change.", "shell", command=study.command)
    yield _paper(study, idea, before, after, briefing.about("cites").get("cites", []))


def _closest(study: Study, briefing: Message) -> Idea:
    """The idea that the script proposed or, for anyone else's proposal or brief, the one most like it."""
    wanted = str(briefing.about("title") or briefing.data)
    return max(study.ideas, key=lambda idea: (idea.title in wanted, shared_words(idea.method, wanted)))


def _evidence(outcome: Outcome, when: str) -> list[dict[str, object]]:
    return [
        {"claim": name + when, "value": value, "command": outcome.entry}
        for name, value in outcome.figures.items()
    ]


def _paper(study: Study, idea: Idea, before: Outcome, after: Outcome, cites: list[str]) -> Reply:
    old, new = before.figures.get(study.metric), after.figures.get(study.metric)
    if not old or new is None:
        return give_up(f"The experiment printed no '{study.metric}'.")
    method = re.sub(r"[0-9]+(\.[0-9]+)?", r"`\g<0>`", idea.method)  # settings, not results
    return Reply.calling(
        "That settles it.",
        "finish",
        title=idea.title,
        abstract=f"{method} The figure '{study.metric}' went from {old} to {new}, in one run of each.",
        body=f"## Method\n\n{method}\n\n## Results\n\n`{study.command}` gave {old} before, and {new} after.",
        outcome=study.outcome(old, new),
        predictionHeld=study.gain(old, new) >= idea.gain,
        evidence=_evidence(before, ", before the change") + _evidence(after, ", after the change"),
        cites=cites,
    )
