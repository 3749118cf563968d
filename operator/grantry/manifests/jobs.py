"""The Job of one attempt, in any stage."""

from collections.abc import Callable

from grantry.api.settings import Settings
from grantry.manifests.agent_pod import agent_pod
from grantry.manifests.check_pods import grader_pod, inspector_pod
from grantry.manifests.containers import PodParts
from grantry.manifests.launch import Launch
from grantry.manifests.names import FINALIZER, HOURLY
from grantry.protocol.doors import GATEWAY_HOST, PROXY_HOST
from grantry.protocol.json import Json
from grantry.protocol.plans import Stage

USER_ID = 1000
GRACE_SECONDS = 2  # enough for the recorder to store an interrupted command

_PODS: dict[Stage, Callable[[Launch], PodParts]] = {
    "agent": agent_pod,
    "grader": grader_pod,
    "inspector": inspector_pod,
}


def one_pod_job(name: str, namespace: str, metadata: Json, pod: Json, settings: Settings) -> Json:
    """Adds what confines every pod in a grant's namespace. `metadata` is the pod's."""
    confined = {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": GRACE_SECONDS,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "dnsPolicy": "None",
        "dnsConfig": {"nameservers": ["127.0.0.1"]},  # an empty list is refused
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER_ID,
            "runAsGroup": USER_ID,
            "fsGroup": USER_ID,
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }
    rest = pod | {
        "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
        "runtimeClassName": settings.runtime_class_name,
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "namespace": namespace, "labels": metadata["labels"]},
        "spec": {
            "backoffLimit": 0,  # a second pod would get a whole new deadline
            "ttlSecondsAfterFinished": 86_400,
            "template": {
                "metadata": metadata,
                "spec": {key: value for key, value in rest.items() if value not in (None, "", [], {})}
                | confined,
            },
        },
    }


def job(launch: Launch) -> Json:
    parts, doors = _PODS[launch.stage](launch), {GATEWAY_HOST: launch.gateway_address}
    if launch.stage == "agent" and launch.proxy_address:
        doors[PROXY_HOST] = launch.proxy_address
    pod = {
        "activeDeadlineSeconds": launch.seconds,
        "hostAliases": [{"ip": address, "hostnames": [host]} for host, address in doors.items()],
        "initContainers": parts.init,
        "containers": [parts.main],
        "volumes": parts.volumes,
        "nodeSelector": launch.pod.node_selector,
        "tolerations": launch.pod.tolerations,
    }
    price = {HOURLY: str(launch.pod.hourly)}
    metadata = {"labels": launch.labels, "annotations": price, "finalizers": [FINALIZER]}
    return one_pod_job(launch.name, launch.namespace, metadata, pod, launch.settings)
