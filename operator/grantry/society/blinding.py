"""Keeps an author from those who judge its work: its name, its lab's, and those of its papers."""

import re
from collections.abc import Callable, Iterable

from grantry.society.awards import Applicant

_AUTHOR, _LAB = "[author]", "[lab]"
_SHORTEST_NAME = 3  # a shorter one is more often a word or a symbol
_WORD = re.compile(r"[0-9A-Za-z][-.0-9A-Za-z]*[0-9A-Za-z]")

# What shows that the word beside it is meant as a name.
_BYLINE = r"(?:\b(?:signed|dr|prof|professor|investigator|lab|laboratory)\b[.:,]? {1,3}|^[-\u2013\u2014]+ ?)"
_INSTITUTION = r"[- ](?:lab|labs|laboratory|group|team)\b"
_AFFILIATION = r"(?:[/,(@ ]{1,3}| (?:of|at|from) (?:the )?)"


def _spellings(name: str) -> str:
    """As a whole word, with any separator between its parts."""
    parts = "[-_. ]".join(map(re.escape, re.split(r"[-.]", name)))
    return rf"(?<![^\W_]){parts}(?![^\W_])"


def _without_name(text: str, name: str, mask: str, *, is_a_word: bool) -> str:
    """A name that the text may use as an ordinary word goes only where it is plainly a name."""
    spelled, author = _spellings(name), re.escape(_AUTHOR)
    signed = (
        rf"(?P<before>{_BYLINE}|{author}{_AFFILIATION}){spelled}|{spelled}(?={_INSTITUTION}|[/:] ?{author})"
    )
    text = re.sub(signed, rf"\g<before>{mask}", text, flags=re.IGNORECASE | re.MULTILINE)
    return text if is_a_word else re.sub(spelled, mask, text, flags=re.IGNORECASE)


def _without_papers(text: str, cited: dict[str, str], investigator: str) -> str:
    """A paper's name holds its author's, and authors mention their own, with or without citing them."""
    longest_first = "|".join(map(re.escape, sorted(cited, key=len, reverse=True))) or "(?!)"
    text = re.sub(longest_first, lambda found: cited[found[0].lower()], text, flags=re.IGNORECASE | re.ASCII)
    own = re.compile(rf"-{re.escape(investigator)}-([0-9a-z]+-)?[0-9]", re.IGNORECASE)  # CALL-AUTHOR-NUMBER
    return _WORD.sub(lambda found: "an-earlier-paper" if own.search(found[0]) else found[0], text)


def masking(who: Applicant, papers: Iterable[str], call: str, work: str) -> Callable[[str], str]:
    """For the parts of a text. `work` is all of it, and `call` what it answers.

    Labs are named after their fields, such as `training`, and work that lost that word would score less.
    """
    cited = {name: f"paper-{at}" for at, name in enumerate(papers, start=1)}

    def in_call(name: str) -> bool:
        return len(name) < _SHORTEST_NAME or bool(re.search(_spellings(name), call, re.IGNORECASE))

    author_is_a_word = in_call(who.investigator)

    def without_author(text: str) -> str:
        text = _without_papers(text, cited, who.investigator)
        text = _without_name(text, who.investigator, _AUTHOR, is_a_word=author_is_a_word)
        return _without_name(text, who.lab, _LAB, is_a_word=True)

    in_lower_case = re.search(_spellings(who.lab), without_author(work))
    lab_is_a_word = in_call(who.lab) or (bool(in_lower_case) and not re.search(r"\d", who.lab))
    return lambda text: _without_name(without_author(text), who.lab, _LAB, is_a_word=lab_is_a_word)
