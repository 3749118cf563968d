"""The lead's members. Each has its own context, and works beside the others until it reports."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from grantry.agent.builtin import tools
from grantry.agent.builtin.budget import OutOfCreditError
from grantry.agent.builtin.conversation import Conversation
from grantry.agent.builtin.model import AgentError
from grantry.agent.builtin.researcher import Researcher, Role, Shared
from grantry.agent.clock import Clock
from grantry.api.fields import Model
from grantry.llm.tools import BadCallError
from grantry.protocol.brief import Brief
from grantry.protocol.record import Assigned, Command, Entry, Reported, Started


@dataclass
class _Shift:
    """A member's time on one assignment."""

    clock: Clock
    reported: asyncio.Event = field(default_factory=asyncio.Event)


class Group:
    def __init__(
        self,
        brief: Brief,
        shared: Shared,
        new_conversation: Callable[[], Conversation],
        keep: Callable[[], int],
        tasks: asyncio.TaskGroup,
        clock: Clock,
    ) -> None:
        self._brief, self._shared, self._new_conversation = brief, shared, new_conversation
        self._keep, self._tasks, self._clock = keep, tasks, clock
        self._members: dict[str, Researcher] = {}
        self._shifts: dict[str, _Shift] = {}

    def at_work(self) -> list[str]:
        return list(self._shifts)

    def add(self, entry: Entry) -> None:
        if isinstance(entry.event, Started):
            for member in self._members.values():
                member.add(entry)
        if not (name := entry.member):
            return
        if name not in self._members:
            self._members[name] = Researcher(name, self._new_conversation(), self._shared)
        self._members[name].add(entry)
        if isinstance(entry.event, Assigned):
            self._shifts[name] = _Shift(Clock(parent=self._clock))
        elif isinstance(entry.event, Reported):
            self._shifts.pop(name).reported.set()

    def set_to_work(self, names: list[str]) -> None:
        for name in names:
            self._tasks.create_task(self._work(name, self._shifts[name].clock))

    async def _work(self, name: str, clock: Clock) -> None:
        recorder, jobs = self._shared.recorder, self._shared.jobs

        async def report(tool: Model, call_id: str) -> bool:
            assert isinstance(tool, tools.Report)
            if running := jobs.of(name):
                raise BadCallError(f"job {running[0]} is still running: wait for it, or cancel it")
            await recorder.append(Reported(member=name, call_id=call_id, text=tool.report))
            return True

        role = Role(tools.offered(self._brief, lead=False), report, self._keep)
        try:
            await self._members[name].work(role, clock)
            return
        except TimeoutError:
            reason = "It was dismissed." if clock.interruption() == "Cancelled" else "Its time was up."
        except OutOfCreditError:
            reason = "The credit that is left is kept for the lead."
        except AgentError as error:
            reason = str(error)
        if not clock.pod_is_stopping:  # or else it goes on in the next pod
            await jobs.cancel(*jobs.of(name))
            await recorder.append(Reported(member=name, text=reason, finished=False))

    async def delegate(self, tool: tools.Delegate, call_id: str) -> None:
        names, size = [each.member for each in tool.assignments], self._brief.agent.group_size
        if busy := [name for name in names if name in self._shifts or names.count(name) > 1]:
            raise BadCallError(f"{busy[0]} can have only one assignment at a time")
        if len(self._members.keys() | names) > size:
            known = ", ".join(self._members) or "none yet"
            raise BadCallError(f"the group may have {size} members in all, and has: {known}")
        for each in tool.assignments:
            await self._shared.recorder.append(Assigned(**dict(each)))
        await self._answer(Command(tool="delegate", command=" ".join(names)), call_id)
        self.set_to_work(names)

    async def dismiss(self, tool: tools.Dismiss, call_id: str) -> None:
        if not (shift := self._shifts.get(tool.member)):
            raise BadCallError(f"{tool.member} is not at work")
        shift.clock.stop()
        async with self._clock.limit():
            await shift.reported.wait()
        await self._answer(Command(tool="cancel", command=f"member {tool.member}"), call_id)

    async def _answer(self, command: Command, call_id: str) -> None:
        command.call_id, command.exit_code = call_id, 0
        await self._shared.recorder.append(command, look=False)
