"""One researcher, the lead or a member: asks the model for turns and runs their calls."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from grantry.agent.builtin import tools
from grantry.agent.builtin.budget import OutOfCreditError
from grantry.agent.builtin.conversation import Conversation
from grantry.agent.builtin.executor import Executor
from grantry.agent.builtin.jobs import Jobs
from grantry.agent.builtin.model import AgentError, Answer, ModelClient
from grantry.agent.clock import Clock
from grantry.agent.recorder import Recorder
from grantry.agent.texts import render
from grantry.api.fields import Model
from grantry.llm.tools import BadCallError, parse
from grantry.protocol.record import Command, Entry, Handoff, Note, Reported, ToolCall

MAX_IDLE_TURNS = 5  # in a row, with no call that could be run
HANDOFF_TRIES = 2


@dataclass(frozen=True)
class Shared:
    """What all of a run's researchers use."""

    recorder: Recorder
    model: ModelClient
    executor: Executor
    jobs: Jobs


@dataclass(frozen=True)
class Role:
    offer: tools.Offer
    handle: Callable[[Model, str], Awaitable[bool]]
    """Is given `finish` and the group's tools, with the call's id. True ends the work."""
    keep: Callable[[], int]
    """The credit that it must leave."""
    members: Callable[[], list[str]] = list
    """Those who are at work for it."""
    is_last: bool = False
    """Only the paper is left to write."""


class Researcher:
    def __init__(self, name: str | None, conversation: Conversation, shared: Shared) -> None:
        self.name, self.conversation, self._shared = name, conversation, shared
        self._woken = asyncio.Event()
        self._warned = False  # of a stall, since its last prompt
        self._notes = ""

    def add(self, entry: Entry) -> None:
        event = entry.event
        if isinstance(event, Reported) and event.member != self.name:
            self.conversation.hear(entry)
        else:
            self.conversation.add(entry)
        if isinstance(event, Handoff):
            self._notes = event.notes
        self._warned |= isinstance(event, Note) and event.call_id is None
        self._woken.set()

    async def tell(self, text: str, call_id: str | None = None) -> None:
        await self._shared.recorder.append(Note(member=self.name, call_id=call_id, text=text))

    async def work(self, role: Role, clock: Clock) -> None:
        """Until `finish` is accepted. Raises TimeoutError, OutOfCreditError or AgentError if it never is."""
        idle = 0
        while idle < MAX_IDLE_TURNS:
            if self.conversation.is_full and not role.is_last:
                await self._hand_off(role, clock)
            turn, cut_short = await self._ask(role, clock)
            await self._shared.recorder.append(turn.model_copy(update={"member": self.name}))
            idle += 1
            for call in turn.calls:
                try:
                    if await self._use(call, role, clock):
                        return
                    idle = 0
                except BadCallError as error:
                    await self.tell(render("refused", problem=str(error).splitlines()), call.id)
            if not turn.calls:
                await self.tell(render("nudge", cut_short=cut_short))
        raise AgentError(f"The model made no usable tool call in {idle} turns.")

    async def _ask(self, role: Role, clock: Clock, *, for_notes: bool = False) -> Answer:
        def remark(credit: int) -> str:
            self._warned = False
            jobs, members = self._shared.jobs.of(self.name), role.members()
            left = render("left", seconds=clock.left(), credit=credit, jobs=jobs, members=members)
            return f"{left}\n\n{render('handoff')}" if for_notes else left

        while True:
            try:
                return await self._shared.model.ask(
                    self.conversation, clock, remark, role.keep, tools=not for_notes
                )
            except OutOfCreditError:
                if not (role.is_last and self.conversation.shrink(spare=1)):
                    raise

    async def _hand_off(self, role: Role, clock: Clock) -> None:
        """A model that writes no notes keeps its last ones."""
        handoff = Handoff(member=self.name, notes=self._notes)
        for _ in range(HANDOFF_TRIES):
            turn, _ = await self._ask(role, clock, for_notes=True)
            handoff.retry_seconds += turn.retry_seconds
            if turn.text.strip():
                handoff.notes = turn.text
                break
        await self._shared.recorder.append(handoff)

    async def _use(self, call: ToolCall, role: Role, clock: Clock) -> bool:
        tool = parse(call.name, call.arguments, role.offer)
        if isinstance(tool, tools.Finish | tools.Report):
            return await role.handle(tool, call.id)
        if not clock.left():
            raise TimeoutError
        if isinstance(tool, tools.Delegate | tools.Dismiss):
            await role.handle(tool, call.id)
        elif isinstance(tool, tools.Wait):
            await self._wait(tool, call.id, role, clock)
        else:
            await self._shared.executor.use(tool, call.id, self.name, clock)
        return False

    async def _wait(self, tool: tools.Wait, call_id: str, role: Role, clock: Clock) -> None:
        def is_busy() -> bool:
            return bool(self._shared.jobs.of(self.name) or role.members())

        began, was_busy = time.monotonic(), is_busy()
        with suppress(TimeoutError):
            async with clock.limit(tool.seconds or math.inf):
                while is_busy() and not (self._warned if tool.all else self.conversation.news):
                    self._woken.clear()
                    await self._woken.wait()
        wait = Command(tool="wait", command="", call_id=call_id, member=self.name, exit_code=0)
        wait.output, wait.seconds = render("waited", was_busy=was_busy), round(time.monotonic() - began, 3)
        await self._shared.recorder.append(wait, look=False)
