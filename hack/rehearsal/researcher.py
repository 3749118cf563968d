"""Drives the built-in agent: measures the baseline, makes the proposal's edits, measures again and reports.

Each reply is worked out afresh from the conversation so far, and every number comes from a tool's output.
"""

import re
from collections.abc import Generator
from dataclasses import dataclass
from typing import Self

from hack.rehearsal.chat import Chat, Message, Reply
from hack.rehearsal.repertoire import EXPERIMENT, OPEN_ENDED, TASKS, Idea, Study, shared_words

TOOLS = {"shell", "write", "replace", "finish"}
MAX_INTERRUPTIONS = 5
NOISE = 1  # percent: a smaller change is called no change


@dataclass(frozen=True)
class Outcome:
    entry: int
    exit_code: int
    output: str

    @classmethod
    def read(cls, message: Message) -> Self | None:
        """None for a command that was interrupted, which is then given again."""
        if not (header := re.match(r"Entry (\d+): exit code (\d+)", message.text)):
            return None
        return cls(int(header[1]), int(header[2]), "\n".join(next(iter(message.data), [])))

    @property
    def figures(self) -> dict[str, float]:
        return {name: float(value) for name, value in re.findall(r"(?m)^([-\w ]+): (\d+\.\d+)$", self.output)}


def next_move(chat: Chat) -> Reply:
    outcomes = [Outcome.read(message) for message in chat.messages if message.role == "tool"]
    if outcomes.count(None) > MAX_INTERRUPTIONS:
        return _give_up("My commands kept being interrupted.")
    plan = _plan(chat.briefing)
    move = next(plan)
    for outcome in filter(None, outcomes):
        if outcome.exit_code:
            return _give_up(f"Entry {outcome.entry} ended with exit code {outcome.exit_code}.")
        move = plan.send(outcome)
    return move


def squander() -> Reply:
    return Reply.calling("Let me think this through once more. " * 200, "shell", command="ls")


def _plan(briefing: Message) -> Generator[Reply, Outcome, None]:
    listing = yield Reply.calling("First, what is here?", "shell", command="ls")
    study = next((each for each in TASKS.values() if each.file in listing.output.split()), OPEN_ENDED)
    idea = _closest(study, briefing)
    if study is OPEN_ENDED:
        yield Reply.calling("I need an experiment of my own.", "write", path=study.file, content=EXPERIMENT)
    before = yield Reply.calling("The baseline comes first.", "shell", command=study.command)
    for old, new in idea.edits:
        yield Reply.calling("Now the change.", "replace", path=study.file, old=old, new=new)
    after = yield Reply.calling("The same experiment, with the change.", "shell", command=study.command)
    while True:
        yield _paper(study, idea, before, after)


def _closest(study: Study, briefing: Message) -> Idea:
    """The idea that the script proposed or, for anyone else's proposal or brief, the one most like it."""
    wanted = str(briefing.about("title") or briefing.data)
    return max(study.ideas, key=lambda idea: (idea.title in wanted, shared_words(idea.method, wanted)))


def _paper(study: Study, idea: Idea, before: Outcome, after: Outcome) -> Reply:
    old, new = before.figures.get(study.metric), after.figures.get(study.metric)
    if not old or new is None:
        return _give_up(f"The experiment printed no '{study.metric}'.")
    gain = 100 * (old - new if study.lower_is_better else new - old) / old
    return Reply.calling(
        "That settles it.",
        "finish",
        title=idea.title,
        abstract=f"{idea.method} The figure '{study.metric}' went from {old} to {new}, in one run of each.",
        outcome="Positive" if gain > NOISE else "Negative" if gain < -NOISE else "Inconclusive",
        predictionHeld=gain >= idea.gain,
        evidence=[
            {"claim": f"{name}, {when} the change", "value": value, "command": outcome.entry}
            for when, outcome in (("before", before), ("after", after))
            for name, value in outcome.figures.items()
        ],
    )


def _give_up(reason: str) -> Reply:
    return Reply.calling(reason, "finish", title="No result", abstract=reason, outcome="Inconclusive")
