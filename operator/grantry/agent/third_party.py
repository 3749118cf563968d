"""Third-party agents, which run inside the sandbox as one command: Claude Code, Codex or any other."""

import codecs
import json
import re
import shlex
import sys

from grantry.agent.recorder import Recorder
from grantry.agent.sandbox import Request, Sandbox
from grantry.pod.program import TaskFaultError
from grantry.protocol.brief import Brief
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.record import Command, Started

MAX_STARTS = 3  # in one pod, when the sandbox goes down under the agent
MAX_ECHOED_BYTES = 16 * 2**20  # a container's log counts towards its disk

_PROGRAMS = {"ClaudeCode": "claude", "Codex": "codex"}
# Where each program saves its conversations. HOME is on the run's volume.
_SESSIONS = {"ClaudeCode": "~/.claude/projects/*/*.jsonl", "Codex": "~/.codex/sessions/*/*/*/*.jsonl"}
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _claude_code(brief: Brief, model: str, prompt: str, resume: bool) -> Request:
    argv = ["claude", "--print", "--verbose", "--output-format=stream-json", f"--model={model}"]
    # Its web search would run at the provider, out of the proxy's sight, so the gateway refuses it.
    argv += ["--dangerously-skip-permissions", "--disallowedTools=WebSearch,AskUserQuestion"]
    argv += ["--settings", json.dumps({"skipWebFetchPreflight": True})]
    if effort := brief.agent.reasoning_effort:
        argv.append(f"--effort={'low' if effort in ('none', 'minimal') else effort}")
    argv += ["--continue"] if resume else []
    env = {f"ANTHROPIC_DEFAULT_{size}_MODEL": model for size in ("HAIKU", "SONNET", "OPUS")}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}
    return Request(kind="exec", argv=argv, stdin=prompt, env=env)


def _codex(brief: Brief, model: str, prompt: str, gateway_url: str, resume: bool) -> Request:
    options = {
        "model": model,
        "model_reasoning_effort": brief.agent.reasoning_effort,
        "model_provider": "grantry",
        "model_providers.grantry.name": "Grantry",
        "model_providers.grantry.base_url": f"{gateway_url}/v1",
        "model_providers.grantry.env_key": "OPENAI_API_KEY",
        "model_providers.grantry.wire_api": "responses",
        "web_search": "disabled",
    }
    argv = ["codex", "exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]
    argv += [
        f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in options.items() if value
    ]
    return Request(kind="exec", argv=[*argv, *(["resume", "--last"] if resume else []), "-"], stdin=prompt)


async def _fails(sandbox: Sandbox, script: str) -> bool:
    done = await sandbox.run(Request(kind="shell", argv=[script]))
    return bool(done.exit_code) and not done.stopped


async def _request(brief: Brief, prompt: str, gateway_url: str, sandbox: Sandbox) -> Request:
    """A coding agent goes on with its last conversation, if it has saved one."""
    if brief.agent.type == "Command":
        return Request(kind="exec", argv=brief.agent.command or [])
    model = brief.provider_model or brief.model  # by its real name, the programs know its window and habits
    resume = not await _fails(sandbox, f"ls {_SESSIONS[brief.agent.type]}")
    if brief.agent.type == "ClaudeCode":
        return _claude_code(brief, model, prompt, resume)
    return _codex(brief, model, prompt, gateway_url, resume)


class _Echo:
    """Copies the agent's output to our log as it comes, less whatever could steer a terminal."""

    def __init__(self) -> None:
        self._decoder, self._room = codecs.getincrementaldecoder("utf-8")("replace"), MAX_ECHOED_BYTES

    def __call__(self, chunk: bytes) -> None:
        if self._room > 0:
            self._room -= len(chunk)
            sys.stdout.write(_CONTROL_CHARACTERS.sub("", self._decoder.decode(chunk)))


async def run_third_party(gateway_url: str, brief: Brief, prompt: str, recorder: Recorder) -> Conclusion:
    """Raises TimeoutError when time is up."""
    sandbox, program, echo = recorder.sandbox, _PROGRAMS.get(brief.agent.type), _Echo()
    has_run = any([isinstance(entry.event, Command) async for entry in recorder.history()])
    await recorder.append(Started())
    # Once it has run, the agent itself may have removed the program, and the task is not to blame.
    if program and not has_run and await _fails(sandbox, f"command -v {program}"):
        raise TaskFaultError(
            f"The agent type {brief.agent.type} needs `{program}` on the PATH of the sandbox's "
            "image. Set agent.image to an image that has it, or install it in the task's setup."
        )
    for _ in range(MAX_STARTS):
        request = await _request(brief, prompt, gateway_url, sandbox)
        command = Command(tool="agent", command=shlex.join(request.argv))
        await recorder.run(command, request, echo=echo)
        if command.interruption != "SandboxRestart":
            break
    else:
        detail = f"The sandbox went down {MAX_STARTS} times under the agent, most likely out of memory."
        return Conclusion(stop="AgentError", detail=detail)
    if command.interruption:
        raise TimeoutError
    if command.exit_code:  # the controller calls this ModelBudget if the gateway has answered 402
        tail = _CONTROL_CHARACTERS.sub("", command.output[-1000:]).strip()
        return Conclusion(
            stop="AgentError", detail=f"The agent exited with {command.exit_code}. {tail}".strip()
        )
    return Conclusion(stop="Finished")
