"""The built-in agent: asks the model for a turn, runs its calls, and goes on until it finishes."""

import json

from grantry.agent import tools
from grantry.agent.clock import Clock
from grantry.agent.conversation import Conversation
from grantry.agent.recorder import Recorder
from grantry.agent.researcher import Researcher, StopError, context_tokens
from grantry.agent.sandbox import Request
from grantry.agent.search import search
from grantry.agent.texts import render
from grantry.pod.gateway import Gateway
from grantry.protocol.brief import Brief
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.record import Command, Entry, Note, Started, ToolCall

MAX_IDLE_TURNS = 5  # in a row, with no call that could be run
EDIT_SECONDS = 60


class BuiltinAgent:
    def __init__(self, gateway: Gateway, brief: Brief, recorder: Recorder, clock: Clock) -> None:
        self._gateway, self._recorder, self._clock, self._searches = gateway, recorder, clock, brief.searches
        self._researcher = Researcher(gateway, brief, clock)
        self._conversation = Conversation(
            render("system"), render("brief", brief=brief), context_tokens(brief)
        )

    async def run(self) -> Conclusion:
        """Raises TimeoutError when time is up."""
        async for entry in self._recorder.history():
            self._conversation.add(entry)
        self._conversation.add(await self._recorder.append(Started()))
        try:
            async with self._researcher.client:
                return await self._converse()
        except StopError as error:
            return Conclusion(stop=error.stop, detail=str(error))

    async def _converse(self) -> Conclusion:
        idle = 0
        while idle < MAX_IDLE_TURNS:
            turn, cut_short = await self._researcher.next_turn(self._conversation)
            self._conversation.add(await self._recorder.append(turn))
            idle += 1
            for call in turn.calls:
                try:
                    tool = tools.parse(call, self._conversation.commands, self._searches)
                except tools.BadCallError as error:
                    await self._tell(render("refused", problem=str(error)), call.id)
                    continue
                if isinstance(tool, tools.Finish):
                    return Conclusion(stop="Finished", paper=tool)
                if isinstance(tool, tools.SearchLiterature | tools.SearchWeb):
                    self._conversation.add(await self._search(tool, call))
                else:
                    self._conversation.add(await self._use(tool, call))
                idle = 0
            if not turn.calls:
                await self._tell(render("nudge", cut_short=cut_short))
        return Conclusion(stop="AgentError", detail=f"The model made no usable tool call in {idle} turns.")

    async def _tell(self, text: str, call_id: str | None = None) -> None:
        self._conversation.add(await self._recorder.append(Note(call_id=call_id, text=text)))

    async def _search(self, tool: tools.SearchLiterature | tools.SearchWeb, call: ToolCall) -> Entry:
        async with self._clock.limit():
            command = await search(self._gateway, tool, call.id)
        return await self._recorder.append(command)

    async def _use(
        self, tool: tools.Shell | tools.Read | tools.Write | tools.Replace, call: ToolCall
    ) -> Entry:
        if isinstance(tool, tools.Shell):
            command = Command(tool="shell", call_id=call.id, command=tool.command)
            return await self._recorder.run(command, Request(kind="shell", argv=[tool.command]), tool.timeout)
        match tool:
            case tools.Read():
                command = Command(tool="read", command=tool.path)
            case tools.Write():
                command = Command(tool="write", command=tool.path, input=tool.content)
            case tools.Replace():
                command = Command(tool="replace", command=tool.path, input=tool.new)
        command.call_id = call.id
        request = Request(kind="edit", stdin=json.dumps({"tool": command.tool, **tool.to_json()}))
        return await self._recorder.run(command, request, EDIT_SECONDS)
