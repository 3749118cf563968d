"""Keep the node's nftables rules equal to the cluster's NetworkPolicies."""

import asyncio
import json
import logging
from collections.abc import Iterator
from pathlib import Path

import aiohttp

from hack.cluster.node.api import Mirror
from hack.cluster.node.plan import POLICY_OFF
from hack.cluster.node.policy import REMOVE_TABLE, Endpoint, ruleset
from hack.shell import HackError, run

# A pod's status shows its address a second after its containers start. The runtime's record has it before.
ATTACHMENTS = Path("/var/lib/cni/results")


def addresses() -> dict[str, str]:
    """The address of each pod that has one, by UID."""
    records = (json.loads(file.read_text()) for file in ATTACHMENTS.glob("pods-*"))
    return {
        dict(record["cniArgs"])["K8S_POD_UID"]: record["result"]["ips"][0]["address"].partition("/")[0]
        for record in records
    }


def _state_of_files() -> tuple[int, bool]:
    return ATTACHMENTS.stat().st_mtime_ns if ATTACHMENTS.exists() else 0, POLICY_OFF.exists()


class Enforcer:
    def __init__(self, api: aiohttp.ClientSession) -> None:
        self._stale = True
        self._applied = ""
        self._pods = Mirror(api, "/api/v1/pods", self._invalidate)
        self._namespaces = Mirror(api, "/api/v1/namespaces", self._invalidate)
        self._policies = Mirror(api, "/apis/networking.k8s.io/v1/networkpolicies", self._invalidate)

    async def run(self) -> None:
        mirrors = (self._pods, self._namespaces, self._policies)
        await asyncio.gather(self._enforce(), *(mirror.follow() for mirror in mirrors))

    def _invalidate(self) -> None:
        self._stale = True

    async def _enforce(self) -> None:
        seen = None
        while True:
            files = _state_of_files()
            if self._stale or files != seen:
                self._stale, seen = False, files
                try:
                    await self._apply()
                except (FileNotFoundError, json.JSONDecodeError):  # caught a record being written or removed
                    self._stale = True
                except HackError as error:
                    logging.error("%s", error)
            await asyncio.sleep(0.05)

    async def _apply(self) -> None:
        policies = list(self._policies.objects.values())
        pods = list(self._endpoints()) if self._policies.listed else []
        script = REMOVE_TABLE if POLICY_OFF.exists() else ruleset(policies, pods)
        if script != self._applied:
            await asyncio.to_thread(run, "nft", "-f", "-", stdin=script)
            self._applied = script

    def _endpoints(self) -> Iterator[Endpoint]:
        namespaces = {
            n["metadata"]["name"]: n["metadata"]["labels"] for n in self._namespaces.objects.values()
        }
        for uid, ip in addresses().items():
            pod = self._pods.objects.get(uid)
            if pod and (namespace := pod["metadata"]["namespace"]) in namespaces:
                containers = pod["spec"]["containers"] + pod["spec"].get("initContainers", [])
                ports = [port for container in containers for port in container.get("ports", [])]
                yield Endpoint(ip, namespace, pod["metadata"].get("labels", {}), namespaces[namespace], ports)
