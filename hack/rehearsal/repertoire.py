"""What the script can propose and carry out: a few ideas for each study in studies/."""

import re
import tomllib
import zlib
from pathlib import Path

from pydantic import BaseModel

HERE = Path(__file__).parent
NOISE = 1  # percent: a smaller change is called no change


class Idea(BaseModel):
    role: str
    boldness: float
    """The risk tolerance that the idea suits."""
    topics: str
    """Matched against a lab's mandate."""
    title: str
    method: str
    gain: int
    """The improvement predicted, in percent. Nothing makes it come true."""
    gpus: int = 0
    edits: list[tuple[str, str]]
    """Passages of the study's file, and what replaces them."""


class Trial(BaseModel):
    """A way to test another lab's finding."""

    about: str
    """A pattern that the skeptic's method matches."""
    conditions: dict[str, str]
    """The command that measures under each."""


class Study(BaseModel):
    about: str
    """A pattern that the task's description matches."""
    file: str
    """What the ideas edit, and what shows that a workspace holds this task."""
    command: str
    """Prints lines of `NAME: VALUE`."""
    metric: str
    """The line that a prediction is about."""
    lower_is_better: bool
    ideas: list[Idea]
    trials: list[Trial] = []

    def gain(self, old: float, new: float) -> float:
        """In percent."""
        return 100 * (old - new if self.lower_is_better else new - old) / old

    def outcome(self, old: float, new: float) -> str:
        gain = self.gain(old, new)
        return "Positive" if gain > NOISE else "Negative" if gain < -NOISE else "Inconclusive"

    def conditions(self, method: str) -> dict[str, str]:
        trial = next((each for each in self.trials if re.search(each.about, method, re.IGNORECASE)), None)
        return trial.conditions if trial else {"on a fresh seed": self.command}

    def prediction(self, idea: Idea) -> str:
        direction = "below" if self.lower_is_better else "above"
        return f"The figure '{self.metric}' ends at least {idea.gain}% {direction} the baseline's."


def _study(name: str) -> Study:
    return Study.model_validate(tomllib.loads((HERE / "studies" / f"{name}.toml").read_text()))


TASKS = {name: _study(name) for name in ("digits", "tiny-lm")}
OPEN_ENDED = _study("open-ended")
EXPERIMENT = (HERE / OPEN_ENDED.file).read_text()


def study_of_task(description: str | None) -> Study:
    return next((each for each in TASKS.values() if re.search(each.about, description or "")), OPEN_ENDED)


def study_in_workspace(listing: str) -> Study:
    return next((each for each in TASKS.values() if each.file in listing.split()), OPEN_ENDED)


def shared_words(one: str, other: str) -> int:
    """Words are compared by their first five letters, and shorter ones than four are ignored."""
    first, second = ({word[:5] for word in re.findall("[a-z]{4,}", text.lower())} for text in (one, other))
    return len(first & second)


def whim(*reasons: object) -> float:
    """From 0 to 1, and always the same for the same reasons."""
    return zlib.crc32(repr(reasons).encode()) / 2**32
