"""What the built-in agent's tool calls came to, as the script reads it from the conversation."""

import json
import re
from collections.abc import Generator
from dataclasses import astuple, dataclass
from typing import Self

from hack.rehearsal.chat import Chat, Message, Reply

NOTED_CHARACTERS = 300  # of the end of each output


@dataclass(frozen=True)
class Outcome:
    entry: int
    exit_code: int
    output: str

    @classmethod
    def read(cls, message: Message) -> Self | None:
        """None for a call that was refused or interrupted, which is then made again."""
        if not (header := re.match(r"Entry (\d+): (?:exit code (\d+)|job \d+ has )", message.text)):
            return None
        return cls(int(header[1]), int(header[2] or 0), "\n".join(next(iter(message.data), [])))

    @property
    def figures(self) -> dict[str, float]:
        return {name: float(value) for name, value in re.findall(r"(?m)^([-\w ]+): (\d+\.\d+)$", self.output)}


type Plan = Generator[Reply, Outcome, None]


def outcomes(chat: Chat) -> list[Outcome | None]:
    """Those in the script's own notes, then those since."""
    lines = (line for data in chat.briefing.data if isinstance(data, list) for line in data)
    noted = [Outcome(*json.loads(line[5:])) for line in lines if str(line).startswith("Done [")]
    return [*noted, *(Outcome.read(message) for message in chat.messages if message.role == "tool")]


def notes(chat: Chat) -> Reply:
    done = (astuple(outcome) for outcome in filter(None, outcomes(chat)))
    lines = [f"Done {json.dumps([*head, output[-NOTED_CHARACTERS:]])}" for *head, output in done]
    return Reply("\n".join(lines) or "Nothing is done yet.")


def give_up(reason: str) -> Reply:
    return Reply.calling(reason, "finish", title="No result", abstract=reason, outcome="Inconclusive")
