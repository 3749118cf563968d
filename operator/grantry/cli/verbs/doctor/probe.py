"""Short real runs, paid from a city, for what only a pod can tell."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.resources import files

from grantry.api.city import City
from grantry.api.grant import Grant, GrantSpec, RunTemplate
from grantry.api.run import ResearchRun
from grantry.api.work import Agent
from grantry.cli.advice import advice
from grantry.cli.dossier import Dossier
from grantry.cli.output import note
from grantry.cli.session import Session
from grantry.cli.verbs.doctor.diagnosis import Finding, models_of
from grantry.money.amounts import dollars, printed
from grantry.protocol.cluster import ClusterFacts, probe_limits
from grantry.protocol.record import Command

_SCRIPT = files(__package__) / "probe.py.txt"


@dataclass(frozen=True)
class Probe:
    model: str
    cost: int
    checks: dict[str, str]  # each of the script's checks, and its name for a person
    gpu_type: str | None = None
    name: str = field(default_factory=lambda: f"doctor-{secrets.token_hex(4)}")

    def grant(self, city: str) -> GrantSpec:
        agent = Agent(
            type="Command", command=["python3", "-c", _SCRIPT.read_text(), *self.checks], model=self.model
        )
        template = RunTemplate(limits=probe_limits(self.gpu_type), agent=agent)
        return GrantSpec(
            city=city, brief="Check the cluster.", budget=dollars(self.cost), run_template=template
        )

    def unanswered(self, why: str) -> list[Finding]:
        return [Finding(check, "failed", f"The probe did not run. {why}") for check in self.checks.values()]


def plan(city: City, facts: ClusterFacts, gpu_types: Sequence[str]) -> list[Probe]:
    models = models_of(city, facts)
    probes = [Probe(name, facts.probe_cost, {"model": f"call to {name}"}) for name in models]
    probes[0].checks["volume"] = "volume"
    return probes + [
        Probe(models[0], facts.gpu_types[name].probe_cost, {"gpu": f"run on {name}"}, name)
        for name in gpu_types
    ]


def _findings(probe: Probe, output: str) -> Iterator[Finding]:
    said = [json.loads(line) for line in output.splitlines() if line.startswith('["')]
    results = {check: (outcome, detail) for check, outcome, detail in said}
    if "volume" in probe.checks:
        yield Finding("sandbox", "ok", "A run's pod started, and its gate saw its own policy hold.")
    for check, title in probe.checks.items():
        yield Finding(title, *results.get(check, ("failed", f"The probe broke off: {output[-300:]}")))


def _look(session: Session, probe: Probe, *, last_time: bool) -> list[Finding] | None:
    """None while it is worth waiting."""
    dossier = Dossier(session.clerk, f"{probe.name}-0")
    progress = dossier.progress()
    for entry in dossier.entries(0, progress.entries if progress else 0):
        if isinstance(entry.event, Command):
            return list(_findings(probe, entry.event.output))
    found = session.find(ResearchRun, dossier.run) or session.get(Grant, probe.name)
    ready = found.ready
    if ready and (last_time or found.finished or (advice(found) and ready.reason != "Unschedulable")):
        return probe.unanswered(f"{ready.reason}: {ready.message}")
    return probe.unanswered("The controller never saw it. Is it running?") if last_time else None


def run(session: Session, city: City, probes: Sequence[Probe], patience: float) -> Iterator[Finding]:
    """Each grant is deleted as soon as all have answered, so little is spent on grading or inspection."""
    note(f"Probing with at most {printed(sum(each.cost for each in probes))} of the pool of {city.name}...")
    deadline, waiting = time.monotonic() + patience, list(probes)
    with ExitStack() as grants:
        for probe in probes:
            grants.enter_context(session.temporary(Grant, probe.name, probe.grant(city.name)))
        while waiting:
            time.sleep(0.5)
            for probe in list(waiting):
                if findings := _look(session, probe, last_time=time.monotonic() > deadline):
                    waiting.remove(probe)
                    yield from findings
