"""What a funded run does next: `next_step(facts, now)`."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from grantry.api.fields import Model
from grantry.api.run import Result, RunPhase, Verdict
from grantry.lifecycle.pods import Ending, PodView, Trouble
from grantry.protocol.outcomes import Conclusion
from grantry.protocol.plans import RunPlan, Stage

TRIES: dict[Stage, int] = {"agent": 5, "grader": 3, "inspector": 3}  # of a pod that keeps failing
_IMAGE_PATIENCE = timedelta(seconds=20)
_POD_PATIENCE = timedelta(seconds=15)
_CHECKS_AFTER_HORIZON = timedelta(hours=1)
_LONGEST_PAUSE = 60
PHASES: dict[Stage, RunPhase] = {"agent": "Pending", "grader": "Grading", "inspector": "Inspecting"}


@dataclass(frozen=True)
class Attempt:
    id: int
    stage: Stage
    number: int
    job: str
    seconds: int
    created_at: datetime
    launched: bool = False
    started_at: datetime | None = None
    ended_at: datetime | None = None
    ending: Ending | None = None


@dataclass(frozen=True)
class Halt:
    """A reason to have no pod. `Paused` is the run's own `suspend`; `Suspended` comes from the pool.

    A `Forgotten` run may have done more than the database, an older one, knows of.
    """

    kind: Literal["Paused", "Suspended", "Deleted", "Forgotten"]
    message: str


@dataclass(frozen=True)
class RunFacts:
    plan: RunPlan
    attempts: list[Attempt]
    pod: PodView | None = None  # of the attempt that has not ended
    conclusion: Conclusion | None = None
    graded: bool = False
    inspected: bool = False
    exhausted: bool = False  # the gateway has refused the agent for lack of money
    halt: Halt | None = None
    horizon: datetime | None = None

    def endings(self, stage: Stage) -> list[Ending]:
        return [each.ending for each in self.attempts if each.stage == stage and each.ending]

    @property
    def agent_ran(self) -> bool:
        return bool(self.conclusion) or any(each.reached_main for each in self.endings("agent"))

    @property
    def needs_setup(self) -> bool:
        return self.plan.pods["agent"].seconds > self.plan.work_seconds and not self.agent_ran

    @property
    def work_left(self) -> int:
        """Setup has an allowance of its own; what it takes beyond that comes out of the agent's time."""
        paid, endings = self.plan.pods["agent"].seconds, self.endings("agent")
        billed = sum(each.seconds for each in endings)
        return min(
            self.plan.work_seconds - billed + sum(each.setup_seconds for each in endings), paid - billed
        )


@dataclass(frozen=True)
class Begin:
    stage: Stage
    seconds: int


@dataclass(frozen=True)
class MakeJob:
    attempt: Attempt


@dataclass(frozen=True)
class FindPod:
    """The Job may have been made, and has no pod in sight."""

    attempt: Attempt
    unwanted: bool


@dataclass(frozen=True)
class Stop:
    pod: PodView
    why: Trouble


@dataclass(frozen=True)
class Bill:
    attempt: Attempt
    ending: Ending


@dataclass(frozen=True)
class Wait:
    phase: RunPhase
    reason: str
    message: str
    until: datetime | None = None


class Finish(Model):
    """How a run ended. The controller adds the result and the verdict."""

    phase: Literal["Completed", "Failed"]
    stop_reason: str
    message: str = ""
    result: Result | None = None
    verdict: Verdict | None = None


type Step = Begin | MakeJob | FindPod | Stop | Bill | Wait | Finish


def _failed(reason: str, message: str) -> Finish:
    return Finish(phase="Failed", stop_reason=reason, message=message)


def _cutoff(facts: RunFacts, stage: Stage) -> datetime | None:
    if facts.horizon and stage != "agent":
        allowance = timedelta(
            seconds=facts.plan.pods["grader"].seconds + facts.plan.pods["inspector"].seconds
        )
        return facts.horizon + allowance + _CHECKS_AFTER_HORIZON
    return facts.horizon


def _past(moment: datetime | None, now: datetime) -> bool:
    return moment is not None and now >= moment


def _earliest(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)


def _halt(facts: RunFacts, now: datetime) -> Halt | None:
    """A paused run is let go at the horizon, so that what it did is graded."""
    return None if facts.halt and facts.halt.kind == "Paused" and _past(facts.horizon, now) else facts.halt


def stop_reason(facts: RunFacts, now: datetime) -> str | None:
    """Why the agent's stage is over, if it is."""
    if facts.conclusion:
        return (
            "ModelBudget"
            if facts.conclusion.stop == "AgentError" and facts.exhausted
            else facts.conclusion.stop
        )
    if facts.work_left <= 0 or any(each.cause == "Deadline" for each in facts.endings("agent")):
        return "TimeLimit"
    checked = any(each.stage != "agent" for each in facts.attempts)
    return "Horizon" if checked or _past(facts.horizon, now) else None


def _attend(facts: RunFacts, attempt: Attempt, now: datetime) -> Step:
    phase, pod, cutoff = PHASES[attempt.stage], facts.pod, _cutoff(facts, attempt.stage)
    halt = _halt(facts, now)
    unwanted = halt.message if halt else "The call's horizon has passed." if _past(cutoff, now) else None
    if pod is None:
        if unwanted or attempt.started_at or (attempt.launched and now >= attempt.created_at + _POD_PATIENCE):
            return FindPod(attempt, bool(unwanted))
        if not attempt.launched:
            return MakeJob(attempt)
        return Wait(
            phase, "Starting", f"The {attempt.stage}'s pod is starting.", attempt.created_at + _POD_PATIENCE
        )

    if ending := pod.ending(attempt.seconds, now):
        return Bill(attempt, ending)
    given_up = pod.given_up_at(attempt.seconds)
    if why := pod.interruption:
        reason = "Stopping" if why.cause == "Halted" else why.cause
        return Wait(
            "Running" if phase == "Pending" and pod.reached_main else phase, reason, why.message, given_up
        )
    if trouble := pod.fatal or (Trouble("Halted", unwanted) if unwanted else None):
        return Stop(pod, trouble)
    if pod.deleted:
        return Wait(
            phase, "Disrupted", f"The {attempt.stage}'s pod is being deleted; another will follow.", given_up
        )
    if (trouble := pod.missing_image) and pod.started_at:
        # The pod holds its GPUs while it waits, so it does not wait long.
        give_up = pod.started_at + min(_IMAGE_PATIENCE, timedelta(seconds=attempt.seconds / 2))
        return Stop(pod, trouble) if now >= give_up else Wait(phase, trouble.cause, trouble.message, give_up)
    if (message := pod.unschedulable) is not None:
        return Wait(
            phase,
            "Unschedulable",
            f"No node fits the {attempt.stage}'s pod; waiting is free. {message}",
            cutoff,
        )
    if not pod.reached_main:
        return Wait(phase, "Starting", f"The {attempt.stage}'s pod is starting.", _earliest(cutoff, given_up))
    phase = "Running" if phase == "Pending" else phase
    return Wait(phase, phase, f"The {attempt.stage} is at work.", _earliest(cutoff, given_up))


def _begin(facts: RunFacts, stage: Stage, now: datetime) -> Step:
    """Starts a stage, or starts it again after a pause that grows with each setback in a row."""
    setbacks = 0
    for ending in facts.endings(stage):
        setbacks = 0 if ending.cause == "Halted" or ending.seconds > _LONGEST_PAUSE else setbacks + 1
    if setbacks and (last := facts.attempts[-1]).ended_at and last.ending:
        again = last.ended_at + timedelta(seconds=min(2**setbacks, _LONGEST_PAUSE))
        if now < again:
            return Wait(
                PHASES[stage], last.ending.cause, f"{last.ending.message} It will be tried again.", again
            )
    paid = facts.plan.pods[stage].seconds
    if stage != "agent":
        return Begin(stage, paid)  # a check starts over, and cut short it would score honest work as nothing
    unbilled = paid - sum(each.seconds for each in facts.endings(stage))
    return Begin(stage, unbilled if facts.needs_setup else facts.work_left)


def _hopeless(facts: RunFacts, stage: Stage) -> Finish | None:
    endings = facts.endings(stage)
    if endings and endings[-1].cause in ("NotIsolated", "TaskFault"):
        blame = "The task is at fault" if endings[-1].cause == "TaskFault" else "The cluster is at fault"
        return _failed(endings[-1].cause, f"{blame}: {endings[-1].message}")
    # The agent's time bounds its evictions. Nothing else bounds a check's.
    counted = (
        ("Crashed", "Exited")
        if stage == "agent"
        else ("Crashed", "Exited", "Disrupted", "Deadline", "Overloaded")
    )
    failures = [each for each in endings if each.cause in counted]
    if len(failures) >= TRIES[stage]:
        message = f"the {stage}'s pod failed {len(failures)} times. {failures[-1].message}"
        return _failed("PlatformFault", f"The platform is at fault: {message}")
    return None


def next_step(facts: RunFacts, now: datetime) -> Step:
    if facts.attempts and not facts.attempts[-1].ending:
        return _attend(facts, facts.attempts[-1], now)
    halt = _halt(facts, now)
    if halt and halt.kind in ("Deleted", "Forgotten"):
        return _failed(halt.kind, halt.message)

    stopped = stop_reason(facts, now)
    stage: Stage = "agent" if not stopped else "inspector" if facts.graded else "grader"
    if stopped and not facts.agent_ran:
        last = "".join(each.message for each in facts.endings("agent")[-1:])
        return _hopeless(facts, "agent") or _failed(
            stopped, f"The time ran out before the agent could start. {last}"
        )
    if stopped and stage == "inspector" and (facts.inspected or _hopeless(facts, stage)):
        return Finish(phase="Completed", stop_reason=stopped)
    if failure := _hopeless(facts, stage):
        return failure

    if stopped and (_past(_cutoff(facts, stage), now) or (halt and _past(facts.horizon, now))):
        if stage == "inspector":
            return Finish(phase="Completed", stop_reason=stopped)
        return _failed("Horizon", "The call's horizon passed while the run waited to be graded.")
    if halt:
        return Wait("Suspended", "Suspended", halt.message, facts.horizon)
    return _begin(facts, stage, now)
