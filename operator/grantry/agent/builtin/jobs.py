"""Background jobs: commands whose entry is recorded when they end, and which are watched until then."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from grantry.agent.clock import Clock
from grantry.agent.recorder import Recorder
from grantry.agent.sandbox import Exit, Request
from grantry.agent.texts import render
from grantry.llm.tools import BadCallError
from grantry.pod.runner.capture import Capture
from grantry.protocol.record import Activity, Command, Entry, Note

MAX_JOBS = 200  # running at once
STATUS_BYTES = 4000
WATCH_SECONDS = 15
SAMPLE_SECONDS = 0.3
STALL_SECONDS = 300  # with no output, and idle
SILENCE_SECONDS = 3600  # with no output, though busy: a deadlock often spins
IDLE_CORES = 0.02


@dataclass
class _Job:
    started: Command
    clock: Clock | None = None
    """Unset for one that went down with an earlier pod."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    tail: Capture = field(default_factory=lambda: Capture(STATUS_BYTES))
    began: float = field(default_factory=time.monotonic)
    printed_at: float = field(default_factory=time.monotonic)
    quiet_since: float = field(default_factory=time.monotonic)
    """Its last output or warning."""
    idle_since: float = field(default_factory=time.monotonic)
    """The same, or when it was last seen to compute."""
    patience: int = 1
    """Doubles with each warning, so that a job that is meant to sit idle costs few turns."""

    def on_output(self, chunk: bytes) -> None:
        self.tail.add(chunk)
        self.printed_at = self.quiet_since = self.idle_since = time.monotonic()


class Jobs:
    def __init__(self, recorder: Recorder, tasks: asyncio.TaskGroup) -> None:
        self._recorder, self._tasks = recorder, tasks
        self._running: dict[int, _Job] = {}
        self.endings: dict[int, int] = {}
        """The entry in which each job ended."""

    def add(self, entry: Entry) -> None:
        match entry.event:
            case Command(tool="start"):
                self._running[entry.number] = _Job(entry.event)
            case Command(tool="job", job=int(number)):
                self._running.pop(number).ended.set()
                self.endings[number] = entry.number

    def of(self, member: str | None) -> list[int]:
        return [number for number, job in self._running.items() if job.started.member == member]

    def _ending(self, number: int) -> Command:
        started = self._running[number].started
        return Command(tool="job", job=number, command=started.command, member=started.member)

    async def record_lost(self) -> None:
        """Records the end of jobs whose pod died before it could."""
        for number in list(self._running):
            ending = self._ending(number)
            ending.interruption = "PodStopped"
            await self._recorder.append(ending)

    async def start(self, command: Command, clock: Clock) -> None:
        if len(self._running) >= MAX_JOBS:
            raise BadCallError(f"{MAX_JOBS} jobs are running, which is the most at once")
        number = (await self._recorder.append(command)).number
        self._running[number].clock = own = Clock(parent=clock)
        self._tasks.create_task(self._run(number, own))

    async def _run(self, number: int, clock: Clock) -> None:
        command = self._ending(number)
        request = Request(kind="shell", argv=[command.command], job=number)
        try:
            await self._recorder.execute(command, request, clock, self._running[number].on_output)
        except TimeoutError:  # before it began
            command.interruption = clock.interruption()
        await self._recorder.append(command)

    def _find(self, number: int) -> _Job:
        if number not in self._running:
            ended = self.endings.get(number)
            raise BadCallError(f"it ended in entry {ended}" if ended else "there is no such job")
        return self._running[number]

    async def cancel(self, *numbers: int) -> None:
        jobs = [self._find(number) for number in numbers]
        for job in jobs:
            if job.clock:
                job.clock.stop()
        for job in jobs:
            await job.ended.wait()

    async def _probe(self, clock: Clock) -> tuple[float, Exit]:
        probe = await self._recorder.sandbox.probe(clock)
        return time.monotonic(), probe

    async def _activities(self, seconds: float, clock: Clock) -> dict[int, Activity]:
        """Over the next `seconds`."""
        then, before = await self._probe(clock)
        async with clock.limit():
            await asyncio.sleep(seconds)
        now, after = await self._probe(clock)
        used = {
            job: after.cpu_seconds[job] - was
            for job, was in before.cpu_seconds.items()
            if job in after.cpu_seconds
        }
        return {
            number: Activity(
                log_age=round(now - job.printed_at, 1),
                # It falls when a process leaves, which is activity too.
                cpu_cores=round(abs(used[number]) / (now - then), 4) if number in used else None,
                gpu_utilization=max(after.gpu_utilization, default=None),
            )
            for number, job in self._running.items()
        }

    async def status(self, number: int, clock: Clock) -> Command | None:
        """None if the job has ended."""
        if number in self.endings:
            return None
        job = self._find(number)
        if not (activity := (await self._activities(SAMPLE_SECONDS, clock)).get(number)):
            return None
        status = Command(tool="status", job=number, command=job.started.command, activity=activity)
        status.output, status.seconds = job.tail.text(), round(time.monotonic() - job.began, 3)
        return status

    async def watch(self, clock: Clock) -> None:
        """Tells each job's owner, unasked, when it stalls. Ends with the clock."""
        with suppress(TimeoutError):
            while True:
                if not self._running:
                    async with clock.limit():
                        await asyncio.sleep(WATCH_SECONDS)
                    continue
                for number, activity in (await self._activities(WATCH_SECONDS, clock)).items():
                    if job := self._running.get(number):
                        await self._warn_if_stalled(number, job, activity)

    async def _warn_if_stalled(self, number: int, job: _Job, activity: Activity) -> None:
        now, cores = time.monotonic(), activity.cpu_cores or 0
        # The GPUs' figure is the whole sandbox's. A job that uses no CPU at all is not feeding them.
        if cores > IDLE_CORES or (cores and activity.gpu_utilization):
            job.idle_since = now
        idle = now - job.idle_since > STALL_SECONDS * job.patience
        if idle or now - job.quiet_since > SILENCE_SECONDS * job.patience:
            job.idle_since, job.quiet_since, job.patience = now, now, 2 * job.patience
            text = render("stalled", job=number, activity=activity, idle=idle)
            await self._recorder.append(Note(member=job.started.member, text=text))
