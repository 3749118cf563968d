"""The Job of one attempt, in any stage."""

from collections.abc import Callable

from grantry.manifests.agent_pod import agent_pod
from grantry.manifests.check_pods import grader_pod, inspector_pod
from grantry.manifests.containers import SHARED_MEMORY_VOLUME, TOOLS_VOLUME, Json, PodParts
from grantry.manifests.launch import Launch
from grantry.manifests.names import FINALIZER
from grantry.protocol.doors import GATEWAY_HOST, PROXY_HOST
from grantry.protocol.plans import Stage

USER_ID = 1000
GRACE_SECONDS = 2  # enough for the recorder to store an interrupted command

_PODS: dict[Stage, Callable[[Launch], PodParts]] = {
    "agent": agent_pod,
    "grader": grader_pod,
    "inspector": inspector_pod,
}


def job(launch: Launch) -> Json:
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": launch.name, "namespace": launch.namespace, "labels": launch.labels},
        "spec": {
            "backoffLimit": 0,  # a second pod would get a whole new deadline
            "ttlSecondsAfterFinished": 86_400,
            "template": {
                "metadata": {"labels": launch.labels, "finalizers": [FINALIZER]},
                "spec": _pod_spec(launch, _PODS[launch.stage](launch)),
            },
        },
    }


def _pod_spec(launch: Launch, parts: PodParts) -> Json:
    settings, pod = launch.settings, launch.pod
    doors = {GATEWAY_HOST: launch.gateway_address}
    if launch.stage == "agent" and launch.proxy_address:
        doors[PROXY_HOST] = launch.proxy_address
    # Shared memory outlives a container and counts as its memory: if it could fill, none could restart.
    shared_memory = {"medium": "Memory", "sizeLimit": str(pod.memory // 2)}
    spec = {
        "restartPolicy": "Never",
        "activeDeadlineSeconds": launch.seconds,
        "terminationGracePeriodSeconds": GRACE_SECONDS,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "dnsPolicy": "None",
        "dnsConfig": {"nameservers": ["127.0.0.1"]},  # an empty list is refused
        "hostAliases": [{"ip": address, "hostnames": [host]} for host, address in doors.items()],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER_ID,
            "runAsGroup": USER_ID,
            "fsGroup": USER_ID,
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "initContainers": parts.init,
        "containers": [parts.main],
        "volumes": [
            {"name": TOOLS_VOLUME, "emptyDir": {}},
            {"name": SHARED_MEMORY_VOLUME, "emptyDir": shared_memory},
            *parts.volumes,
        ],
    }
    optional = {
        "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
        "runtimeClassName": settings.runtime_class_name,
        "nodeSelector": pod.node_selector,
        "tolerations": pod.tolerations,
    }
    return spec | {key: value for key, value in optional.items() if value}
