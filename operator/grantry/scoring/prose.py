"""Finds the numbers in a paper's text that are in none of its evidence."""

import re
from collections.abc import Callable

from grantry.protocol.outcomes import Paper
from grantry.scoring.provenance import numbers_in, rounding_to

MAX_COUNT = 100  # a whole number up to here, with no percent sign, counts seeds or tables
_YEARS = range(1900, 2101)

_EXEMPT = r"`[^`\n]*`|https?://\S+|^#+ [0-9.]+|(?i:section|arxiv)[ :]+[0-9.v]+|[0-9]+(?:\.[0-9]+){2,}"
_WHOLE = r"[0-9]{1,3}(?:,[0-9]{3}){1,6}(?![0-9])|[0-9]{1,40}"
_NUMBER = rf"(?:(?:{_WHOLE})(?:\.[0-9]{{1,40}})?|\.[0-9]{{1,40}})(?:[eE][-+]?[0-9]{{1,2}})?"
# Not the end of a name, such as CIFAR-100 or R@10.
_FOUND = re.compile(rf"(?<![0-9])(?:{_EXEMPT})|(?<![\w.])(?<![A-Za-z][-@])({_NUMBER})(?=( ?%)?)", re.M)
_TEXTS = ("title", "abstract", "body")


def _tester(paper: Paper, given: str) -> Callable[[re.Match[str]], bool]:
    known = sorted(map(abs, {each.value for each in paper.evidence} | numbers_in(given)))

    def is_unbacked(found: re.Match[str]) -> bool:
        if not found[1]:
            return False
        value = float(found[1].replace(",", ""))
        if found[1].isdigit() and not found[2] and (value <= MAX_COUNT or int(value) in _YEARS):
            return False
        return not rounding_to(value, known)

    return is_unbacked


def unbacked(paper: Paper, given: str = "") -> list[str]:
    """Numbers in `given`, which the author was told, need no evidence. Nor do those in code spans."""
    found = (match for name in _TEXTS for match in _FOUND.finditer(getattr(paper, name)))
    return list(dict.fromkeys(match[1] for match in filter(_tester(paper, given), found)))


def redacted(paper: Paper, given: str = "") -> Paper:
    """With a question mark for each number that is unbacked."""
    is_unbacked = _tester(paper, given)

    def redact(text: str) -> str:
        return _FOUND.sub(lambda found: "?" if is_unbacked(found) else found[0], text)

    return paper.model_copy(update={name: redact(getattr(paper, name)) for name in _TEXTS})
