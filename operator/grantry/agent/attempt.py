"""One attempt of the agent container, from the brief to the conclusion."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from grantry.agent.clock import Clock
from grantry.agent.recorder import Recorder, RecordFullError
from grantry.agent.sandbox import Sandbox
from grantry.agent.texts import render
from grantry.agent.watcher import Watcher
from grantry.agent.whole import run_whole
from grantry.pod.gateway import Gateway
from grantry.pod.program import PodError
from grantry.protocol.brief import ALLOWANCE_PATH, BRIEF_PATH, CONCLUSION_PATH, Allowance, Brief
from grantry.protocol.outcomes import Conclusion

_log = logging.getLogger(__name__)


async def attempt(
    gateway: Gateway, sandbox: Sandbox, watcher: Watcher, clock: Clock, task_file: Path
) -> None:
    """A pod that is stopped posts no conclusion, so that the run can go on in another."""
    brief = await gateway.get(BRIEF_PATH, Brief)
    recorder = Recorder(gateway, sandbox, watcher, clock)
    allowance = await gateway.get(ALLOWANCE_PATH, Allowance)
    prompt = (
        render("brief", brief=brief) + "\n\n" + render("left", seconds=clock.left(), credit=allowance.credit)
    )
    await asyncio.to_thread(task_file.write_text, prompt + "\n")
    try:
        if brief.agent.type == "Builtin":
            from grantry.agent.builtin import BuiltinAgent  # brings in `openai`, which takes a second

            conclusion = await BuiltinAgent(gateway, brief, recorder, clock).run()
        else:
            conclusion = await run_whole(gateway.url, brief, prompt, recorder, sandbox)
    except TimeoutError:
        conclusion = Conclusion(stop="TimeLimit", detail="The run's time is used up.")
    except RecordFullError as error:
        conclusion = Conclusion(stop="AgentError", detail=str(error))
    if clock.pod_is_stopping:
        raise PodError("The pod was stopped.")
    with suppress(RecordFullError):
        await recorder.close()
    await gateway.post(CONCLUSION_PATH, conclusion)
    _log.info("Stopped: %s %a", conclusion.stop, conclusion.detail)
