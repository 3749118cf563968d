"""What an investigator is asked between calls: to update what it knows, to present, and to take notes."""

from functools import partial
from typing import Annotated

from openai import AsyncOpenAI
from pydantic import AfterValidator

from grantry.deliberation.messages import messages
from grantry.deliberation.persona import persona
from grantry.deliberation.shapes import Shape
from grantry.lifecycle.calls import Invitee
from grantry.llm.structured import ask
from grantry.protocol.library import Article
from grantry.protocol.memory import Entry, Presentation
from grantry.society.memory import KNOWLEDGE_LENGTH, NOTES_LENGTH, TALK_LENGTH, cut, shown_entry, shown_paper

_TOKENS = 6_000  # reasoning models think inside this limit too
_BODY_SHOWN = 12_000


def _within(length: int, text: str) -> str:
    if not 0 < len(text) <= length:
        raise ValueError(f"it has {len(text):,} characters, and must have from 1 to {length:,}")
    return text


class KnowledgeBase(Shape):
    """All that an investigator carries from one call to the next."""

    knowledge: Annotated[str, AfterValidator(partial(_within, KNOWLEDGE_LENGTH))]
    """The whole text, which replaces the old one. At most 500 words."""


class Talk(Shape):
    """An author's presentation of one paper."""

    talk: Annotated[str, AfterValidator(partial(_within, TALK_LENGTH))]
    """At most 150 words."""


class ConferenceNotes(Shape):
    """What a reader takes home from a conference."""

    notes: Annotated[str, AfterValidator(partial(_within, NOTES_LENGTH))]
    """At most 150 words."""


async def revise(client: AsyncOpenAI, model: str, who: Invitee, knowledge: str, news: list[Entry]) -> str:
    told = {"me": persona(who), "knowledge": knowledge, "news": [shown_entry(entry) for entry in news]}
    return (await ask(client, model, messages("learner", told), KnowledgeBase, max_tokens=_TOKENS)).knowledge


async def present(client: AsyncOpenAI, model: str, who: Invitee, paper: Article) -> str:
    """A talk is published, so its author is not shown its knowledge base, which may hold later results."""
    whole = {"abstract": cut(paper.abstract, _BODY_SHOWN), "body": cut(paper.body, _BODY_SHOWN)}
    told = {"me": persona(who), "paper": shown_paper(paper) | whole}
    return (await ask(client, model, messages("speaker", told), Talk, max_tokens=_TOKENS)).talk


async def take_notes(
    client: AsyncOpenAI, model: str, who: Invitee, knowledge: str, heard: list[Presentation]
) -> str:
    papers = [shown_paper(each.paper, each.talk) for each in heard]
    told = {"me": persona(who), "knowledge": knowledge, "papers": papers}
    return (await ask(client, model, messages("reader", told), ConferenceNotes, max_tokens=_TOKENS)).notes
