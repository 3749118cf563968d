"""The report as HTML. Every value is escaped, and the page's policy allows only its own style sheet."""

import base64
import hashlib
import re
from datetime import datetime
from functools import partial
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from grantry.api.fields import duration
from grantry.cli.output import figure, money, plain
from grantry.cli.verbs.report import charts
from grantry.protocol.report import Report
from grantry.scoring.trials import Trial

# In the order in which they are stacked.
PURPOSES = {
    "research": "Researchers' models",
    "compute": "Compute",
    "deliberation": "Proposing and judging",
    "inspection": "Inspector's model",
    "checks": "Pods for checks",
    "errands": "The city's errands",
    "adjustments": "Adjustments",
}


class Edition(Report):
    """The clerk's figures, with what the resources add."""

    namespace: str
    written_at: datetime
    direction: str | None = None
    trials: list[Trial]
    all_trials: int


def _shown(value: object) -> object:
    """Marks that reorder text are spelled out, as in the terminal."""
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _dollars(amount: float, digits: int) -> str:
    if 0 < amount < 0.5 / 10**digits:
        return f"<${1 / 10**digits:.{digits}f}"
    digits = digits if abs(amount) < 100_000 else 0
    return f"{'-' * (amount < 0)}${abs(amount):,.{digits}f}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _percent(part: float, whole: float) -> str:
    share = part / whole if whole else 0
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _words(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).capitalize()


def render(edition: Edition) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "spent": partial(_dollars, digits=2 if edition.balance.spent >= 10 else 4),
        "cents": partial(_dollars, digits=2),
        "exact": money,
        "figure": figure,
        "measure": partial(figure, form=",.6g"),
        "rounded": lambda value: "-" if value is None else f"{float(f'{value:.4g}'):,g}",
        "number": "{:,}".format,
        "count": _count,
        "percent": _percent,
        "words": _words,
        "duration": lambda seconds: duration(round(seconds)),
        "day": lambda moment: f"{moment.day} {moment:%b %Y}",
    }
    environment.globals |= {"charts": charts, "PURPOSES": PURPOSES}
    style = environment.get_template("style.css").render()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return environment.get_template("page.html.j2").render(
        dict(edition), style=Markup(style), digest=digest, version=version("grantry")
    )
