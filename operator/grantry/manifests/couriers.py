"""A courier's Job, and the policy that lets the clerk, and nobody else, reach it."""

from grantry.api.settings import Settings
from grantry.manifests import names, namespaces
from grantry.manifests.containers import claim_volume, mount, our_program
from grantry.manifests.jobs import one_pod_job
from grantry.protocol import mounts as paths
from grantry.protocol.containers import MAIN
from grantry.protocol.couriers import COURIER_PORT, COURIER_SECONDS, COURIER_STAGE
from grantry.protocol.json import Json
from grantry.protocol.plans import PodPlan


def job_name(run_id: int, request: str) -> str:
    return names.hashed(f"{COURIER_STAGE}-{run_id}", request, names.LABEL_LENGTH)


def policy(home: str, labels: dict[str, str], settings: Settings) -> Json:
    ingress = [{"from": [namespaces.peer("clerk", settings)], "ports": [{"port": COURIER_PORT}]}]
    spec = {"podSelector": {"matchLabels": {names.STAGE: COURIER_STAGE}}, "ingress": ingress}
    return namespaces.network_policy("from-clerk", home, labels, spec)


def job(
    run_id: int, request: str, home: str, labels: dict[str, str], agent: PodPlan, settings: Settings
) -> Json:
    """It holds no token, and tolerates the agent's node, which the volume may be tied to."""
    workspace = mount("run", paths.WORKSPACE, folder=paths.VOLUME_WORKSPACE, read_only=True)
    container = our_program(settings, MAIN, ["grantry.pod.courier", str(run_id)], [], [workspace])
    container["readinessProbe"] = {"tcpSocket": {"port": COURIER_PORT}, "periodSeconds": 1}
    pod = {
        "activeDeadlineSeconds": COURIER_SECONDS,
        "containers": [container],
        "volumes": [claim_volume("run", names.claim_name(run_id), read_only=True)],
        "tolerations": agent.tolerations,
    }
    metadata = {"labels": labels | {names.STAGE: COURIER_STAGE}}
    return one_pod_job(job_name(run_id, request), home, metadata, pod, settings)
