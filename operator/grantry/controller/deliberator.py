"""Puts questions to investigators and judges, in a bounded pool beside the reconcilers."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import partial

import openai

from grantry.controller.queue import Key, Queue
from grantry.llm.structured import BadAnswerError
from grantry.store import calls, tokens
from grantry.store.database import UNAVAILABLE, Pool

log = logging.getLogger(__name__)

_AT_ONCE = 2048
READING_AT_ONCE = 4
_LONGEST_PAUSE = 60
_TOO_DEAR_OR_LONG = (400, 402, 413)
_GATHER_FOR = 0.1  # answers that come together cost one reconcile

type Saver = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Question:
    id: str
    model: str
    ask: Callable[[openai.AsyncOpenAI], Awaitable[Saver]]  # asks the model, and gives what saves its answer


@dataclass(frozen=True)
class Payer:
    owner: Key  # reconciled as answers come
    account_id: int  # of a call or an errand
    purse_id: int
    stamp: str  # changes when the mayor edits the call or its city, or the purse is raised
    gives_up: bool = False  # on a question that is too dear or too long, as on one that is answered badly


@dataclass(frozen=True)
class Outage:
    out_of_money: bool
    message: str
    stamp: str
    retry_at: float


@dataclass
class _Sitting:
    """The questions that one account pays for."""

    tasks: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    clients: dict[str, openai.AsyncOpenAI] = field(default_factory=dict)  # by model, each with its token
    outage: Outage | None = None
    outages: int = 0


def _detail(error: Exception) -> str:
    body = getattr(error, "body", None)
    return str((body.get("message") if isinstance(body, dict) else None) or error)[:500]


class Deliberator:
    def __init__(self, gateway_url: str, db: Pool, queue: Queue) -> None:
        connections = copy(openai.DEFAULT_CONNECTION_LIMITS)
        connections.max_connections = _AT_ONCE
        self._client = openai.AsyncOpenAI(
            base_url=f"{gateway_url}/v1",
            api_key="none",
            max_retries=1,
            http_client=openai.DefaultAioHttpClient(limits=connections),
        )
        self._db, self._queue = db, queue
        self._slots, self._starting = asyncio.Semaphore(_AT_ONCE), asyncio.Lock()
        self._connections = asyncio.Semaphore(READING_AT_ONCE)
        self._sittings: dict[int, _Sitting] = {}
        self._unanswered: Counter[Key] = Counter()

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[None]:
        """Questions use PostgreSQL within this, which leaves connections and time to the reconcilers."""
        async with self._connections:
            await self._queue.give_way()
            yield

    def is_asking_for(self, owner: Key) -> bool:
        return owner in self._unanswered

    def _ended(self, owner: Key) -> None:
        self._unanswered[owner] -= 1
        if self._unanswered[owner]:
            self._queue.add_after(owner, _GATHER_FOR)
        else:
            del self._unanswered[owner]
            self._queue.add(owner)

    def asking(self, account_id: int) -> set[str]:
        """Read this before loading the answers: a question that ends in between must not be asked twice."""
        sitting = self._sittings.setdefault(account_id, _Sitting())
        sitting.tasks = {question: task for question, task in sitting.tasks.items() if not task.done()}
        return set(sitting.tasks)

    def pause(self, owner: Key, account_id: int, stamp: str) -> Outage | None:
        """The failure that it is too soon to try again after. The owner is woken when it is time."""
        sitting = self._sittings.setdefault(account_id, _Sitting())
        if (outage := sitting.outage) and outage.stamp != stamp:
            sitting.outage, sitting.outages = None, 0
        elif outage and (pause := outage.retry_at - time.monotonic()) > 0:
            self._queue.add_after(owner, pause)
            return outage
        return None

    async def put(self, payer: Payer, questions: list[Question]) -> Outage | None:
        """Starts the questions, unless the money or the model has just failed. Returns that failure."""
        if outage := self.pause(payer.owner, payer.account_id, payer.stamp):
            return outage
        sitting = self._sittings[payer.account_id]
        for question in questions:
            if question.model not in sitting.clients:
                token = await tokens.issue(self._db, "deliberation", payer.purse_id, question.model)
                sitting.clients[question.model] = self._client.with_options(api_key=token)
            client = sitting.clients[question.model]
            task = sitting.tasks[question.id] = asyncio.create_task(
                self._pursue(sitting, payer, question, client)
            )
            self._unanswered[payer.owner] += 1
            task.add_done_callback(lambda _: self._ended(payer.owner))
        return sitting.outage

    async def started(self) -> None:
        """Waits for the questions that can start to have done so: the model's time is free for other work."""
        await asyncio.sleep(0)
        async with self._starting:
            pass

    def forget_tokens(self, account_id: int) -> None:
        """For an account that is about to close, which ends its tokens."""
        self._sittings.get(account_id, _Sitting()).clients.clear()

    def dismiss(self, account_id: int) -> None:
        """Cancels an account's questions."""
        for task in self._sittings.pop(account_id, _Sitting()).tasks.values():
            task.cancel()

    async def _pursue(
        self, sitting: _Sitting, payer: Payer, question: Question, client: openai.AsyncOpenAI
    ) -> None:
        give_up = partial(calls.save_bad_answer, self._db, payer.account_id, question.id, payer.stamp)
        save: Saver
        try:
            async with self._slots:
                async with self._starting:  # one by one, so that thousands do not hold up the reconcilers
                    await asyncio.sleep(0)
                    await self._queue.give_way()
                save = await question.ask(client)
            sitting.outage, sitting.outages = None, 0
        except BadAnswerError as error:
            save = partial(give_up, str(error))
        except Exception as error:
            if not (payer.gives_up and getattr(error, "status_code", None) in _TOO_DEAR_OR_LONG):
                self._note_outage(sitting, payer, question, error)
                return
            save = partial(give_up, _detail(error))
        while True:  # the answer is paid for, so it outwaits a database outage
            try:
                async with self.reading():
                    await save()
                return
            except UNAVAILABLE:
                await asyncio.sleep(1)
            except Exception as error:
                self._note_outage(sitting, payer, question, error)
                return

    def _note_outage(self, sitting: _Sitting, payer: Payer, question: Question, error: Exception) -> None:
        if not isinstance(error, (openai.APIError, *UNAVAILABLE)):
            log.error("A question of %s/%s failed.", payer.owner.namespace, payer.owner.name, exc_info=error)
        if isinstance(error, openai.AuthenticationError):
            sitting.clients.clear()
        if sitting.outage and sitting.outage.retry_at > time.monotonic():
            return
        sitting.outages += 1
        sitting.outage = Outage(
            out_of_money=getattr(error, "status_code", None) == 402,
            message=f"The model {question.model!r} did not answer: {_detail(error)}",
            stamp=payer.stamp,
            retry_at=time.monotonic() + min(2 ** min(sitting.outages, 10), _LONGEST_PAUSE),
        )
