"""Carries out the tool calls that need nobody else, and records them."""

import json
import time

from grantry.agent.builtin import lookups, self_grading, tools
from grantry.agent.builtin.jobs import Jobs
from grantry.agent.clock import Clock
from grantry.agent.recorder import Recorder
from grantry.agent.sandbox import Request
from grantry.api.fields import Model
from grantry.pod.gateway import Gateway
from grantry.protocol import library
from grantry.protocol.brief import Brief
from grantry.protocol.record import Command

EDIT_SECONDS = 60
_CHANGE_NO_FILE = ("read", "grep", "search", "library", "recall", "cancel")


def _edit_request(tool: str, **arguments: object) -> Request:
    """For pod/runner/edit.py."""
    return Request(kind="edit", stdin=json.dumps({"tool": tool, **arguments}))


def _file_command(tool: Model) -> Command:
    match tool:
        case tools.Read():
            return Command(tool="read", command=tool.path)
        case tools.Grep():
            return Command(tool="grep", command=f"{tool.pattern} {tool.path}")
        case tools.Write():
            return Command(tool="write", command=tool.path, input=tool.content)
        case tools.Replace():
            return Command(tool="replace", command=tool.path, input=tool.new)
    assert isinstance(tool, tools.Patch)
    return Command(tool="patch", command="", input=tool.patch)


class Executor:
    def __init__(self, gateway: Gateway, brief: Brief, recorder: Recorder, jobs: Jobs) -> None:
        self._gateway, self._brief, self._recorder, self._jobs = gateway, brief, recorder, jobs

    async def use(self, tool: Model, call_id: str, member: str | None, clock: Clock) -> None:
        if isinstance(tool, tools.StartJob):
            start = Command(tool="start", command=tool.command, exit_code=0, call_id=call_id, member=member)
            await self._jobs.start(start, clock)
            return
        began, command = time.monotonic(), await self._perform(tool, clock)
        command.call_id, command.member = call_id, member
        command.seconds = command.seconds or round(time.monotonic() - began, 3)
        await self._recorder.append(command, look=command.tool not in _CHANGE_NO_FILE)

    async def _perform(self, tool: Model, clock: Clock) -> Command:
        match tool:
            case tools.Shell():
                command = Command(tool="shell", command=tool.command)
                request = Request(kind="shell", argv=[tool.command])
            case tools.Python():
                command = Command(tool="python", command=tool.code)
                request = Request(kind="exec", argv=["python3", "-u", "-c", tool.code])
            case tools.Grade():
                command = Command(tool="grade", command=self._brief.self_grade or "")
                await self_grading.grade(self._recorder, self._brief, command, clock, tool.timeout)
                return command
            case tools.JobStatus():
                if status := await self._jobs.status(tool.job, clock):
                    return status.model_copy(update={"exit_code": 0})
                return await lookups.recall(self._gateway, self._jobs.endings[tool.job])
            case tools.CancelJob():
                await self._jobs.cancel(tool.job)
                return Command(tool="cancel", command=f"job {tool.job}", exit_code=0)
            case tools.Recall():
                return await lookups.recall(self._gateway, tool.entry)
            case tools.SearchLiterature() | tools.SearchWeb() | tools.SearchLibrary() | tools.ReadPaper():
                async with clock.limit():
                    return await lookups.look_up(self._gateway, tool)
            case tools.FetchCode():
                command = Command(tool="library", command=tool.name)
                url = self._gateway.url + library.CODE_PATH.format(name=tool.name)
                request = _edit_request("fetch", path=f"~/library/{tool.name}", url=url)
            case _:
                command = _file_command(tool)
                request = _edit_request(command.tool, **tool.to_json())
        seconds = tool.timeout if isinstance(tool, tools.Timed) else EDIT_SECONDS
        await self._recorder.execute(command, request, clock, seconds=seconds)
        return command
