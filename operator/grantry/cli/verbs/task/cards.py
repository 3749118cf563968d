"""What a model extracts from a paper, and the rules that make a task of it."""

import re
from typing import Literal

from grantry.api.fields import Model
from grantry.network.urls import links_in
from grantry.protocol.json import Json

_WORD = re.compile(r"[a-z0-9]+")
_TITLE_WORDS = 6


class Measure(Model):
    name: str
    goal: Literal["Maximize", "Minimize"]
    baseline: float | None
    """The strongest earlier method's result, as printed."""
    reference: float | None
    """The result of the paper's own method, as printed."""


class Benchmark(Model):
    name: str
    """A data set or a setting."""
    measures: list[Measure]


class Card(Model):
    title: str
    method_name: str
    """The name or acronym of the paper's method; empty if it has none."""
    method: str
    """How the method works, in a paragraph from which it could be rebuilt."""
    problem: str
    """What is wrong with earlier work, with no word of the remedy."""
    setting: str
    """Data, models, splits and protocol, with no word of the method."""
    baselines: list[str]
    """The earlier methods that it is compared with."""
    benchmarks: list[Benchmark]
    """The one that matters most comes first."""
    arxiv_id: str | None
    """The paper's own, if the text shows it."""
    own_urls: list[str]
    """Where this paper, its code and its project page are. Not what it cites."""
    objective: bool
    """Whether a program computes the main results, with no judge, human or model."""
    public_data: bool
    public_code: bool
    gpu_memory_gib: float
    """An estimate, for reproducing the first benchmark on one GPU."""
    hours: float
    """An estimate, for the same."""


class Statement(Model):
    description: str
    """Markdown."""


def _scorable(measure: Measure) -> bool:
    return measure.baseline is not None and (measure.reference or 0) > 0


def objections(card: Card, gpu_memory: float, hours: float) -> list[str]:
    """Why the paper makes no task, if it does not."""
    scored = bool(card.benchmarks) and any(map(_scorable, card.benchmarks[0].measures))
    checks = {
        "no program can compute its results": card.objective,
        "its main benchmark has no baseline and positive result of its own": scored,
        "its data is not public": card.public_data,
        "its code is not public": card.public_code,
        f"it needs about {card.gpu_memory_gib:g} GiB of GPU memory": card.gpu_memory_gib <= gpu_memory,
        f"it needs about {card.hours:g} hours": card.hours <= hours,
    }
    return [reason for reason, passed in checks.items() if not passed]


def _metric(benchmark: Benchmark, measure: Measure) -> Json:
    keys = ("_".join(_WORD.findall(name.lower())) for name in (benchmark.name, measure.name))
    figures = measure.model_dump(exclude_none=True, exclude=None if _scorable(measure) else {"reference"})
    return figures | {"path": ".".join(f'"{key}"' for key in keys)}


def subtasks(card: Card) -> list[Json]:
    first, *others = card.benchmarks
    primary = [_metric(first, each) for each in first.measures if _scorable(each)]
    return [{"name": first.name, "primary": True, "metrics": primary}] + [
        {"name": benchmark.name, "metrics": [_metric(benchmark, each) for each in benchmark.measures]}
        for benchmark in others
        if benchmark.measures
    ]


def public_part(card: Card) -> Json:
    """All that the writer of the description is told, so that it cannot give the rest away."""
    measures = {"__all__": {"measures": {"__all__": {"reference"}}}}
    hidden = {"benchmarks": measures}
    return card.model_dump(include={"problem", "setting", "baselines", "benchmarks"}, exclude=hidden)


def block_list(card: Card, paper: str) -> list[str]:
    """Only addresses that the paper really gives. Globs cover mirrors, and pages named after the title."""
    rules = [link for url in card.own_urls for link in links_in(f"{url.rstrip('/')}/")]
    rules = [
        rule.removesuffix("/") for rule in rules if rule.isascii() and "%" not in rule and "#" not in rule
    ]
    squeezed = "".join(paper.lower().split())  # a PDF breaks long addresses across lines
    rules = [rule for rule in rules if rule.lower() in squeezed]
    if (number := re.search(r"[0-9]{4}\.[0-9]{4,5}", card.arxiv_id or "")) and number[0] in squeezed:
        rules.append(f"*{number[0]}*")
    if len(words := [word for word in _WORD.findall(card.title.lower()) if len(word) > 3]) >= 3:
        rules.append(f"*{'*'.join(words[:_TITLE_WORDS])}*")
    return list(dict.fromkeys(rules))


def doubts(card: Card, paper: str, description: str) -> list[str]:
    """What a reviewer should look at first, beside the leaks."""
    printed = set(
        map(float, re.findall(r"[0-9]+(?:\.[0-9]+)?", re.sub(r"(?<=[0-9]),(?=[0-9]{3})", "", paper)))
    )
    found = [
        f"The paper does not print {value:g}, given for {each.name} on {benchmark.name}."
        for benchmark in card.benchmarks
        for each in benchmark.measures
        for value in (each.baseline, each.reference)
        if value is not None and abs(value) not in printed
    ]
    if card.method_name and re.search(rf"(?<!\w){re.escape(card.method_name)}(?!\w)", description, re.I):
        found.append(f"The description names the method, {card.method_name}.")
    return found
