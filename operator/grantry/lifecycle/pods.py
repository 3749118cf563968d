"""Reads a pod's status: whether it has ended, for how long it is billed, and who was at fault."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from grantry.api.fields import Model
from grantry.api.resource import GROUP
from grantry.protocol import containers
from grantry.protocol.json import Json

# The controller's reason for stopping a pod. It is kept on the pod, so that stopping needs no database.
INTERRUPTED = f"{GROUP}/interrupted"
INTERRUPTED_DETAIL = f"{GROUP}/interrupted-detail"

JOB_LABEL = "batch.kubernetes.io/job-name"

Cause = Literal[
    "Exited",  # its program ended by itself
    "Deadline",
    "Halted",  # by suspension, deletion or the horizon
    "Disrupted",  # evicted, deleted by someone else, or lost with its node
    "Overloaded",  # the work itself used more disk or memory than the pod had
    "Crashed",  # one of our containers failed
    "ImageUnavailable",
    "NotIsolated",
    "TaskFault",
]

_GATEKEEPERS = (containers.GATE, containers.MAIN)
_NO_IMAGE = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")
_NO_CONTAINER = ("CreateContainerConfigError", "CreateContainerError")
# A node that has said nothing this long after a pod's deadline, or its deletion, is taken to be dead.
_NODE_SILENCE = timedelta(minutes=5)


@dataclass(frozen=True)
class Trouble:
    cause: Cause
    message: str


class Ending(Model):
    cause: Cause
    message: str = ""
    seconds: int = 0  # billed
    setup_seconds: int = 0
    reached_main: bool = False


def _time(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


@dataclass(frozen=True)
class PodView:
    raw: Json

    @property
    def name(self) -> str:
        return str(self.raw["metadata"]["name"])

    @property
    def namespace(self) -> str:
        return str(self.raw["metadata"]["namespace"])

    @property
    def labels(self) -> dict[str, str]:
        return self.raw["metadata"].get("labels") or {}

    @property
    def job(self) -> str:
        return self.labels.get(JOB_LABEL, "")

    @property
    def aliases(self) -> dict[str, str]:
        return {
            name: each["ip"] for each in self.raw["spec"].get("hostAliases", []) for name in each["hostnames"]
        }

    @property
    def _status(self) -> Json:
        return self.raw.get("status") or {}

    @property
    def _containers(self) -> list[Json]:
        return [*self._status.get("initContainerStatuses", []), *self._status.get("containerStatuses", [])]

    def _condition(self, name: str) -> Json:
        return next((each for each in self._status.get("conditions", []) if each["type"] == name), {})

    @property
    def bound(self) -> bool:
        return bool(self.raw["spec"].get("nodeName"))

    @property
    def started_at(self) -> datetime | None:
        return _time(self._status.get("startTime"))

    @property
    def address(self) -> str | None:
        """Once it is ready."""
        return self._status.get("podIP") if self._condition("Ready").get("status") == "True" else None

    @property
    def deleted(self) -> bool:
        return "deletionTimestamp" in self.raw["metadata"]

    @property
    def terminal(self) -> bool:
        return self._status.get("phase") in ("Succeeded", "Failed") or (self.deleted and not self.bound)

    @property
    def interruption(self) -> Trouble | None:
        annotations = self.raw["metadata"].get("annotations", {})
        cause = annotations.get(INTERRUPTED)
        return Trouble(cause, annotations.get(INTERRUPTED_DETAIL, "")) if cause else None

    @property
    def unschedulable(self) -> str | None:
        scheduled = self._condition("PodScheduled")
        return scheduled.get("message", "") if scheduled.get("status") == "False" else None

    @property
    def missing_image(self) -> Trouble | None:
        for each in self._containers:
            waiting = each["state"].get("waiting", {})
            if waiting.get("reason") in _NO_IMAGE + _NO_CONTAINER:
                verb = "pulled" if waiting["reason"] in _NO_IMAGE else "started"
                detail = waiting.get("message", waiting["reason"])
                return Trouble("ImageUnavailable", f"The image {each['image']} cannot be {verb}: {detail}")
        return None

    @property
    def fatal(self) -> Trouble | None:
        """A fault that another attempt would only repeat."""
        for each in self._containers:
            for ended in (
                each["state"].get("terminated", {}),
                each.get("lastState", {}).get("terminated", {}),
            ):
                message = ended.get("message", "").strip()
                if ended.get("exitCode") == containers.EXIT_NOT_ISOLATED and each["name"] in _GATEKEEPERS:
                    return Trouble("NotIsolated", message)
                if ended.get("exitCode") == containers.EXIT_TASK_FAULT:
                    return Trouble("TaskFault", message)
                # Later on, the agent may be why its sandbox cannot restart, and its work is still graded.
                if ended.get("reason") == "StartError" and not self.reached_main:
                    return Trouble("TaskFault", f"The image {each['image']} cannot run a command: {message}")
        return None

    @property
    def progress(self) -> object:
        """What decisions about a live pod depend on. Most of its updates change none of it."""
        metadata = self.raw["metadata"]
        return (
            (metadata["uid"], metadata.get("finalizers"), metadata.get("deletionTimestamp"), self.bound),
            (self.started_at, self.reached_main, self.terminal),
            (self.interruption, self.unschedulable, self.missing_image, self.fatal),
        )

    def _state(self, name: str) -> Json:
        return next((each["state"] for each in self._containers if each["name"] == name), {})

    def _span(self, name: str) -> tuple[datetime | None, datetime | None]:
        state = self._state(name)
        times = state.get("terminated") or state.get("running") or {}
        return _time(times.get("startedAt")), _time(times.get("finishedAt"))

    @property
    def reached_main(self) -> bool:
        # The kubelet forgets the times of a container that it evicts.
        return bool(self._span(containers.MAIN)[0]) or (
            self._condition("Initialized").get("status") == "True"
            and "terminated" in self._state(containers.MAIN)
        )

    def _finished_at(self, now: datetime) -> datetime:
        states = [each["state"] for each in self._containers if "waiting" not in each["state"]]
        times = [_time(state.get("terminated", {}).get("finishedAt")) for state in states]
        if not self.terminal:
            return now
        if not times or None in times:
            times += [_time(each.get("lastTransitionTime")) for each in self._status.get("conditions", [])]
        return max(filter(None, times), default=now)

    def _trouble(self) -> Trouble:
        if trouble := self.fatal or self.interruption or self.missing_image:
            return trouble
        if self._status.get("phase") == "Succeeded":
            return Trouble("Exited", "")
        if self._status.get("reason") == "DeadlineExceeded":
            return Trouble("Deadline", "The pod reached its deadline.")
        if self._status.get("reason") == "Evicted" and "exceed" in self._status.get("message", ""):
            return Trouble("Overloaded", self._status["message"])
        disruption = self._condition("DisruptionTarget").get("message") or self._status.get("message")
        if disruption or self.deleted or not self.terminal:
            return Trouble("Disrupted", disruption or "The pod was deleted, or its node was lost.")
        for each in self._containers:
            ended = each["state"].get("terminated", {})
            if ended.get("exitCode") and each["name"] != containers.SANDBOX:
                message = ended.get("message", "").strip()[-2000:] or ended.get("reason", "")
                runs_the_work = each["name"] in (containers.PREPARE, containers.GRADE)
                return Trouble("Overloaded" if runs_the_work else "Crashed", f"{each['name']}: {message}")
        return Trouble("Crashed", "The pod failed.")

    def _kept_out(self, cause: Cause) -> bool:
        """Whether the platform never let the work start. It then bears the pod's time."""
        if cause == "Crashed":
            gate, main = (self._state(name).get("terminated", {}).get("exitCode") for name in _GATEKEEPERS)
            return bool(gate or main == containers.EXIT_NO_GATEWAY)
        return cause == "NotIsolated" or (cause == "ImageUnavailable" and not self.reached_main)

    def given_up_at(self, allowed: int) -> datetime | None:
        deadline = self.started_at and self.started_at + timedelta(seconds=allowed)
        due = min(
            filter(None, (deadline, _time(self.raw["metadata"].get("deletionTimestamp")))), default=None
        )
        return due and due + _NODE_SILENCE

    def ending(self, allowed: int, now: datetime) -> Ending | None:
        """None while the pod may still be using its node."""
        given_up = self.given_up_at(allowed)
        if not self.terminal and (not given_up or now < given_up):
            return None
        trouble = self._trouble()
        ending = Ending(cause=trouble.cause, message=trouble.message, reached_main=self.reached_main)
        if self.started_at and not self._kept_out(trouble.cause):
            elapsed = int((self._finished_at(now) - self.started_at).total_seconds())
            ending.seconds = min(max(elapsed, 1), allowed)
            began, ended = self._span(containers.SETUP)
            if began:
                ending.setup_seconds = min(int(((ended or now) - began).total_seconds()), ending.seconds)
        return ending
