"""A city that is kept at work: three runs that spend all they have, and a call that waits for its award."""

import itertools
import time
from collections import Counter, defaultdict
from pathlib import Path

from grantry.manifests.names import HOME
from grantry.money.amounts import dollars, micros
from hack.rehearsal import investigator, moods
from tests.faults import checks
from tests.faults.evidence import SOLO, Books, Evidence, Limits, Loss
from tests.support import city as the
from tests.support.cluster import phase

_AGENT = Path(__file__).with_name("agent.py").read_text()
_REFUSED_URL = "http://rehearsal.rehearsal.svc.cluster.local:8000/healthz"  # the city has no network access
_MODELS = dict.fromkeys(("investigator", "judge", "researcher", "inspector"), moods.MODEL)
_INVESTIGATORS = [{"name": "swift", "role": "Maverick"}, {"name": "heron", "role": "Follower"}]
_SOLOS = 3
_DRAIN_SECONDS = 240


class ViolationError(AssertionError):
    pass


def require(violations):
    if violations := list(violations):
        raise ViolationError("\n".join(violations))


class Campaign:
    def __init__(self, kube, bench, random, model_budget):
        self.kube, self.random, self._model_budget = kube, random, model_budget
        self.database, self.provider, self.servers = bench.database, bench.provider, bench.servers
        self._watch, self._numbers = bench.watch, itertools.count(1)
        self._limits = defaultdict(
            lambda: Limits(60 * investigator.MINUTES, micros(investigator.MODEL_BUDGET))
        )
        self.objects, self.books, self.strayed, self.loss = [], Books(), Books(), Loss()
        self.backup = None  # the books that the dump named `older` holds
        self.homeless, self.evictions = set(), Counter()

    def pods(self):
        return [pod for pod in self._watch.pods() if pod.label(HOME) == self.kube.namespace]

    def _asking(self):
        now = time.time()
        return [pod for pod in self.pods() if pod.running and pod.said("^asks$", after=now - 1)]

    def at_work(self):
        """Pods whose agent.py has just asked the model. Every run may be about to end, so it tops up too."""
        patience = time.monotonic() + 10

        def probe():
            if not (asking := self._asking()) and time.monotonic() > patience:
                self.look()
                self.top_up()
            return asking

        return self.kube.eventually(probe, "an agent at work")

    def look(self, kind=None):
        """Reads the objects afresh."""
        self.objects = self.kube.list("grantry")
        return self.living(kind)

    def living(self, kind):
        return [
            each
            for each in self.objects
            if each["kind"] == kind and "deletionTimestamp" not in each["metadata"]
        ]

    def solo(self):
        name = f"{SOLO}-{next(self._numbers)}"
        limits = self._limits[f"{name}-0"] = Limits(self.random.choice((30, 300, 300)), self._model_budget)
        given = {"duration": f"{limits.seconds}s", "modelBudget": dollars(limits.model), "disk": "16Mi"}
        grant = the.grant(name, limits=given | {"gpus": self.random.randint(0, 1)})
        grant["spec"]["runTemplate"]["agent"]["command"] = [
            "python3",
            "-c",
            _AGENT,
            f"{name}-0",
            _REFUSED_URL,
        ]
        return grant

    def held_calls(self):
        return [call["metadata"]["name"] for call in self.living("Call") if call["spec"].get("holdAward")]

    def release(self, call):
        self.kube.patch("call", call, {"spec": {"holdAward": False}})

    def _institutions(self):
        wanted = (the.city(models=_MODELS), the.lab(investigators=_INVESTIGATORS))
        return [each for each in wanted if not self.living(each["kind"])]

    def top_up(self):
        past_work = ("Grading", "Inspecting", "Completed", "Failed")
        done = {run["spec"]["grant"] for run in self.living("ResearchRun") if phase(run) in past_work}
        working = {
            each["metadata"]["name"] for each in self.living("Grant") if phase(each) != "Settled"
        } - done
        wanted = self._institutions()
        wanted += [self.solo() for _ in range(_SOLOS - sum(name.startswith(SOLO) for name in working))]
        if not self.held_calls():
            terms = {"holdAward": True, "deliberationBudget": 5, "review": {"minimumScore": 0}}
            wanted.append(the.call(f"call-{next(self._numbers)}", **terms))
        if wanted:
            self.kube.apply(*wanted)
            self.objects += wanted

    def evidence(self):
        self.servers.serving("postgresql")
        self.look()
        books = self.database.books(self.kube.namespace)
        tallies = self.provider.tally().bills, self.pods()
        history = self.books, self.strayed, self.homeless, self.loss
        return Evidence(self.objects, books, *tallies, self._limits, *history)

    def check(self):
        seen = self.evidence()
        require(checks.violations(seen))
        self.books = seen.books
        return seen

    def finish(self):
        """Lets all work end, and returns the last evidence."""
        if missing := self._institutions():
            self.kube.apply(*missing)
        for call in self.held_calls():
            self.release(call)
        give_up = time.monotonic() + _DRAIN_SECONDS
        while (left := list(checks.unfinished(seen := self.check()))) and time.monotonic() < give_up:
            time.sleep(2)
        require(left)
        return seen
