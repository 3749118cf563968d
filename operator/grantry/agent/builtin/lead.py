"""The built-in agent: a lead that works until it finishes or must stop, and then writes its paper."""

import asyncio
from contextlib import suppress
from functools import cache

from grantry.agent.builtin import tools
from grantry.agent.builtin.budget import OutOfCreditError
from grantry.agent.builtin.conversation import Conversation
from grantry.agent.builtin.executor import Executor
from grantry.agent.builtin.group import Group
from grantry.agent.builtin.jobs import Jobs
from grantry.agent.builtin.model import AgentError, ModelClient, context_tokens
from grantry.agent.builtin.referee import Referee
from grantry.agent.builtin.researcher import Researcher, Role, Shared
from grantry.agent.clock import Clock
from grantry.agent.recorder import Recorder
from grantry.agent.texts import render
from grantry.agent.timing import Timing
from grantry.api.fields import Model
from grantry.llm.tools import BadCallError, definitions
from grantry.pod.gateway import Gateway
from grantry.protocol.brief import Brief
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.record import Entry, Reported, Started


def paper_seconds(left: float) -> float:
    """The time that is kept back for the paper."""
    return min(left / 4, max(120, left / 20), 900)


class BuiltinAgent:
    def __init__(
        self,
        gateway: Gateway,
        brief: Brief,
        task: str,
        recorder: Recorder,
        timing: Timing,
        clock: Clock,
    ) -> None:
        self._brief, self._recorder, self._clock = brief, recorder, clock
        self._work = Clock(clock.left() - paper_seconds(clock.left()), clock)
        self._referee, self._accepted = Referee(gateway, brief, task), False
        self._tasks = asyncio.TaskGroup()  # of the jobs and the members
        self._jobs = Jobs(recorder, self._tasks)
        model = ModelClient(gateway, brief, timing)
        shared = Shared(recorder, model, Executor(gateway, brief, recorder, self._jobs), self._jobs)

        @cache  # a hundred members share one copy
        def opening(lead: bool) -> tuple[str, str, list[dict[str, object]]]:
            return (
                render("system", brief=brief, lead=lead),
                task,
                definitions(tools.offered(brief, lead=lead)),
            )

        def conversation(lead: bool = False) -> Conversation:
            return Conversation(*opening(lead), context_tokens(brief))

        self._lead = Researcher(None, conversation(lead=True), shared)
        self._budget = model.budget
        # Members stop sooner, so that the lead can still act on their reports.
        self._group = Group(brief, shared, conversation, lambda: self._reserve(2), self._tasks, self._work)
        recorder.listeners += [self._jobs.add, self._group.add, self._tell_lead]

    def _reserve(self, times: int = 1) -> int:
        return self._budget.reserve(self._lead.conversation.size, times)

    def _tell_lead(self, entry: Entry) -> None:
        if entry.member is None or isinstance(entry.event, Reported):
            self._lead.add(entry)

    async def run(self) -> Conclusion:
        async for _ in self._recorder.history():  # the listeners rebuild every context from it
            pass
        await self._recorder.append(Started())
        await self._jobs.record_lost()
        try:
            async with self._tasks:
                self._tasks.create_task(self._jobs.watch(self._work))
                self._group.set_to_work(self._group.at_work())
                conclusion = await self._lead_the_work()
                self._work.stop()
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from None
        if conclusion.stop in ("TimeLimit", "ModelBudget") and self._clock.left():
            await self._write_up(conclusion.detail)
        conclusion.paper = self._referee.draft
        if conclusion.paper and not self._accepted:
            conclusion.detail += " The paper is its last draft, less what the record does not bear out."
        return conclusion

    async def _lead_the_work(self) -> Conclusion:
        role = Role(tools.offered(self._brief, lead=True), self._handle, self._reserve, self._group.at_work)
        try:
            await self._lead.work(role, self._work)
        except TimeoutError:
            return Conclusion(stop="TimeLimit", detail="The run's time is used up.")
        except OutOfCreditError:
            return Conclusion(stop="ModelBudget", detail="The model budget is spent.")
        except AgentError as error:
            return Conclusion(stop="AgentError", detail=str(error))
        return Conclusion(stop="Finished")

    async def _write_up(self, reason: str) -> None:
        role = Role({"finish": tools.Finish}, self._handle, keep=lambda: 0, is_last=True)
        self._lead.conversation.offer(definitions(role.offer))
        await self._lead.tell(render("write_up", reason=reason))
        with suppress(TimeoutError, OutOfCreditError, AgentError):
            await self._lead.work(role, self._clock)

    async def _handle(self, tool: Model, call_id: str) -> bool:
        match tool:
            case tools.Delegate():
                await self._group.delegate(tool, call_id)
            case tools.Dismiss():
                await self._group.dismiss(tool, call_id)
            case tools.Finish():
                async with self._clock.limit():
                    faults = await self._referee.faults(tool)
                if busy := [*(f"job {number}" for number in self._jobs.of(None)), *self._group.at_work()]:
                    faults.append(f"Wait for these, or stop them: {', '.join(busy)}.")
                if faults:
                    raise BadCallError("\n".join(faults))
                self._accepted = True
        return self._accepted
