"""Grantry's servers and the API server, as processes of the native node."""

import time
from contextlib import contextmanager, suppress

from hack.cluster import native
from hack.shell import HackError
from tests.faults.evidence import seconds
from tests.support.city import CONTROLLER
from tests.support.cluster import SYSTEM_NAMESPACE


class Servers:
    def __init__(self, cluster, watch):
        self._system, self._watch = cluster.system, watch
        self._killed = set()  # a pod's status takes a moment to say so

    def pods(self, component):
        return [
            pod
            for pod in self._watch.pods()
            if (pod.namespace, pod.label("app.kubernetes.io/component")) == (SYSTEM_NAMESPACE, component)
            and pod.present
        ]

    def holds_the_lease(self, pod):
        lease = self._system.get("lease", CONTROLLER)["spec"]
        started = seconds(pod.main["state"]["running"]["startedAt"])
        return lease["holderIdentity"] == pod.name and seconds(lease["renewTime"]) > started + 1

    def _serves(self, pod, component):
        if pod.main["state"].get("waiting", {}).get("reason") == "CrashLoopBackOff":
            # However short the back-off, the kubelet looks again only after 10 s or a change.
            self._system.attempt("annotate", "--overwrite", "pod", pod.name, f"nudged={time.time()}")
        alive = pod.running and pod.main["ready"] and pod.main["containerID"] not in self._killed
        return alive and (component != "controller" or self.holds_the_lease(pod))

    def serving(self, component):
        """Waits until it has a pod at work."""
        return self._system.eventually(
            lambda: [pod for pod in self.pods(component) if self._serves(pod, component)], f"the {component}"
        )

    def kill(self, pod):
        """The container's first process, with which the kernel ends the rest."""
        native.send_signal(native.container_pid(pod.main["containerID"]), "KILL")
        self._killed.add(pod.main["containerID"])

    @contextmanager
    def paused(self, pod):
        pid = native.container_pid(pod.main["containerID"])
        try:
            native.send_signal(pid, "STOP")
            yield
        finally:
            with suppress(HackError):  # its liveness probe may have ended it
                native.send_signal(pid, "CONT")

    def restart_api_server(self):
        pid = native.daemon_pid("kube-apiserver")
        native.send_signal(pid, "KILL")
        self._system.eventually(lambda: native.daemon_pid("kube-apiserver") != pid, "a new API server")
        self.await_api_server()

    def await_api_server(self):
        self._system.eventually(
            lambda: not self._system.attempt("get", "--raw", "/readyz").returncode, "the API server"
        )

    def stop_controller(self):
        self.serving("controller")  # only then does it hand its Lease back
        self._system.scale("deployment", CONTROLLER, 0)

    def start_controller(self):
        self._system.kubectl("scale", "deployment", CONTROLLER, "--replicas=1")

    def restart_all(self):
        self._system.kubectl("rollout", "restart", "deployment", "--selector=app.kubernetes.io/name=grantry")
        self.start_controller()
