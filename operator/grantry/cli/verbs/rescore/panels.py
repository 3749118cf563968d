"""Panels of judges as YAML: in a mayor's file, in a paper that proposes one, and as a patch for a City."""

import re
from contextlib import suppress
from typing import Any

import yaml
from pydantic import ValidationError

from grantry.api.review import Rescore, ReviewOverride
from grantry.cli.documents import documents_in
from grantry.cli.errors import PluginError
from grantry.protocol.validation import describe

_FENCED = re.compile(r"^ {0,3}```[^\n]*\n(.*?)^ {0,3}```", re.MULTILINE | re.DOTALL)
MAX_FILE = 2**20
_TRIED = {"judges", "minimum_score", "lottery_band"}


def _review_in(document: Any) -> dict[str, Any] | None:
    """Of a City, a Call or a patch for either, or a `review` alone."""
    for key in ("spec", "review"):
        document = document.get(key, document) if isinstance(document, dict) else None
    return document if isinstance(document, dict) and "judges" in document else None


def _reviews(text: str | bytes) -> list[dict[str, Any]]:
    return [review for document in documents_in(text) if (review := _review_in(document))]


def panel_in_file(name: str, data: bytes) -> Rescore:
    if len(data) > MAX_FILE:
        raise PluginError(f"{name} is larger than {MAX_FILE:,} bytes.")
    try:
        reviews = _reviews(data)
    except ValueError as error:
        raise PluginError(f"{name} is not YAML: {error}") from None
    if len(reviews) != 1:
        raise PluginError(f"{name} has {len(reviews)} lists of `judges`, and needs one.")
    try:
        review = ReviewOverride.model_validate(reviews[0], extra="forbid")
        return Rescore.model_validate(review.model_dump(include=_TRIED))
    except ValidationError as error:
        raise PluginError(f"{name} is not a valid panel: {describe(error)}") from None


def panel_in_paper(name: str, body: str) -> Rescore:
    """The last that it gives. Only its judges' words and weights: a paper picks no model and no threshold."""
    reviews = []
    for block in _FENCED.findall(body):
        with suppress(ValueError):
            reviews += _reviews(block)
    if not reviews:
        raise PluginError(f"The paper {name} has no fenced YAML block with `judges`.")
    judges = Rescore(judges=reviews[-1]["judges"]).judges
    return Rescore(judges=[judge.model_copy(update={"model": None}) for judge in judges])


def as_patch(panel: Rescore) -> str:
    review = panel.model_dump(mode="json", include=_TRIED, exclude_none=True)
    return yaml.safe_dump({"spec": {"review": review}}, sort_keys=False)
