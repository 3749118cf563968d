"""One attempt of the agent container, from the brief to the conclusion."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from grantry.agent.clock import Clock
from grantry.agent.file_changes import ChangeTracker
from grantry.agent.gpu_reports import report_gpus
from grantry.agent.papers import add_left_paper, article
from grantry.agent.recorder import Recorder, RecordFullError
from grantry.agent.sandbox import Sandbox
from grantry.agent.texts import render
from grantry.agent.third_party import run_third_party
from grantry.agent.timing import Timing
from grantry.pod.gateway import Gateway, RefusedError
from grantry.pod.program import PodError
from grantry.protocol.brief import ALLOWANCE_PATH, BRIEF_PATH, CONCLUSION_PATH, Allowance, Brief
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.record import INHERIT_PATH

_log = logging.getLogger(__name__)


async def _task(gateway: Gateway, brief: Brief) -> str:
    paper = None
    if brief.verifies:
        with suppress(RefusedError):  # a mayor may have withdrawn it since
            paper = await article(gateway, brief.verifies)
    shown = paper and paper.model_dump(
        mode="json", exclude={"body", "code", "verifications"}, exclude_none=True
    )
    return render("brief", brief=brief, paper=shown)


async def attempt(
    gateway: Gateway, sandbox: Sandbox, tracker: ChangeTracker, clock: Clock, task_file: Path
) -> None:
    """A pod that is stopped posts no conclusion, so that the run can go on in another."""
    timing, recorder = Timing(), Recorder(gateway, sandbox, tracker, clock)
    recorder.listeners.append(timing.add)
    brief = await gateway.get(BRIEF_PATH, Brief)
    if brief.source == "EarlierRun":
        await gateway.request("POST", INHERIT_PATH)
    task, allowance = await _task(gateway, brief), await gateway.get(ALLOWANCE_PATH, Allowance)
    prompt = f"{task}\n\n" + render(
        "left", seconds=clock.left(), credit=allowance.credit, jobs=[], members=[]
    )
    await asyncio.to_thread(task_file.write_text, prompt + "\n")
    gpu_reports = asyncio.create_task(report_gpus(gateway, sandbox)) if brief.gpus else None
    try:
        if brief.agent.type == "Builtin":
            from grantry.agent.builtin.lead import BuiltinAgent  # it would slow every other agent's start

            conclusion = await BuiltinAgent(gateway, brief, task, recorder, timing, clock).run()
        else:
            conclusion = await run_third_party(gateway.url, brief, prompt, recorder)
    except TimeoutError:
        conclusion = Conclusion(stop="TimeLimit", detail="The run's time is used up.")
    except RecordFullError as error:
        conclusion = Conclusion(stop="AgentError", detail=str(error))
    finally:
        if gpu_reports:
            gpu_reports.cancel()
    with suppress(RecordFullError):
        await recorder.close()
    if clock.pod_is_stopping:
        raise PodError("The pod was stopped.")
    if brief.agent.type != "Builtin":
        await add_left_paper(conclusion, tracker.workspace, gateway, brief)
    timing.fill_in(conclusion)
    await gateway.post(CONCLUSION_PATH, conclusion)
    _log.info("Stopped: %s %a", conclusion.stop, conclusion.detail)
