"""The tallies that are kept outside Grantry: the provider's, and the kubelet's of the pods."""

import json
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from hack.cluster.kubectl import ENVIRONMENT, KUBECTL
from hack.cluster.node.plan import LOGS
from hack.rehearsal.moods import Tally
from hack.shell import environment
from tests.faults.evidence import Pod, seconds
from tests.support.cluster import phase

_MOODS = "/api/v1/namespaces/rehearsal/services/rehearsal:8000/proxy/moods"


class Provider:
    def __init__(self, cluster):
        self._cluster = cluster

    def _ask(self, verb, *flags, stdin=""):
        return Tally.model_validate_json(self._cluster.kubectl(verb, "--raw", _MOODS, *flags, stdin=stdin))

    def tally(self):
        return self._ask("get")

    def forget(self):
        self._ask("delete")

    def set_mood(self, mood, seconds):
        return self._ask("create", "--filename=-", stdin=json.dumps({"mood": mood, "seconds": seconds}))


class PodWatch:
    """Remembers every pod that it has seen. It holds agents' logs open, so they outlast their pods."""

    def __init__(self):
        self._pods, self._logs = {}, {}
        self._files, self._lock, self._over = ExitStack(), threading.Lock(), threading.Event()
        self._watch = None

    def pods(self):
        with self._lock:
            for uid, log in self._logs.items():
                while (line := log.readline()).endswith(b"\n"):
                    at, _stream, _whole, text = line[:-1].decode().split(" ", 3)
                    self._pods[uid].lines.append((seconds(at), text))
                log.seek(-len(line), 1)
            return [replace(pod, lines=list(pod.lines)) for pod in self._pods.values()]

    def _see(self, event):
        raw = event["object"]
        pod = self._pods.setdefault(raw["metadata"]["uid"], Pod(raw))
        pod.raw, pod.present = raw, event["type"] != "DELETED"
        pod.deadline = max(pod.deadline, raw["spec"].get("activeDeadlineSeconds", 0))
        if phase(raw) in ("Succeeded", "Failed") or not pod.present:
            pod.seen_ended = pod.seen_ended or time.time()

    def _follow(self):
        command = [KUBECTL, "get", "pods", "--all-namespaces", "--watch", "--output-watch-events", "-ojson"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "env": environment(ENVIRONMENT)}
        while not self._over.wait(0.3):  # a watch ends with its API server
            with subprocess.Popen(command, **options) as self._watch:
                for line in self._watch.stdout:
                    with self._lock, suppress(json.JSONDecodeError):  # the last may be cut short
                        if (event := json.loads(line))["type"] != "ERROR":
                            self._see(event)
            with self._lock:
                for pod in self._pods.values():
                    pod.present = False

    def _open_logs(self):
        while not self._over.wait(0.2):
            with self._lock:
                for uid, pod in self._pods.items():
                    if pod.is_agent and uid not in self._logs and not pod.seen_ended:
                        log = LOGS / f"pods/{pod.namespace}_{pod.name}_{uid}/main/0.log"
                        with suppress(FileNotFoundError):
                            self._logs[uid] = self._files.enter_context(log.open("rb"))

    @contextmanager
    def watching(self):
        threads = [threading.Thread(target=job, daemon=True) for job in (self._follow, self._open_logs)]
        for thread in threads:
            thread.start()
        try:
            yield self
        finally:
            self._over.set()
            while any(thread.is_alive() for thread in threads):
                if self._watch:
                    self._watch.kill()
                time.sleep(0.05)
            self._files.close()
