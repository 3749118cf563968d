"""The moody model: it misbehaves for a while when told to, and keeps a bill for each answer it begins."""

import time
from typing import Literal

from aiohttp import web
from pydantic import BaseModel, Field

from hack.rehearsal.chat import Chat

MODEL = "rehearsal-moody"
THINKING_SECONDS, HANG_SECONDS = 0.5, 15

type Mood = Literal["calm", "hang", "limit", "cut"]


class Spell(BaseModel):
    mood: Mood
    seconds: float = Field(le=60)  # it passes by itself, so whoever asked for it may die


class Bill(BaseModel):
    at: float
    caller: str
    """Its address."""
    said: str
    """How the last message began."""
    mood: Mood
    prompt_tokens: int
    completion_tokens: int


class Tally(BaseModel):
    bills: list[Bill] = []
    limited: int = 0
    """Requests that were answered with 429, for nothing."""


class Moods:
    def __init__(self) -> None:
        self.tally = Tally()
        self._mood: Mood = "calm"
        self._until = 0.0

    @property
    def now(self) -> Mood:
        return self._mood if time.monotonic() < self._until else "calm"

    def bill(self, request: web.Request, chat: Chat, mood: Mood, usage: dict[str, int]) -> None:
        said = chat.messages[-1].text[:100]
        facts = {"at": time.time(), "caller": request.remote, "said": said, "mood": mood}
        self.tally.bills.append(Bill.model_validate(facts | usage))

    async def answer(self, request: web.Request) -> web.Response:
        """POST sets a mood, and DELETE empties the tally. Every method gives it."""
        if request.method == "POST":
            spell = Spell.model_validate_json(await request.read())
            self._mood, self._until = spell.mood, time.monotonic() + spell.seconds
        elif request.method == "DELETE":
            self.tally = Tally()
        return web.json_response(text=self.tally.model_dump_json())
