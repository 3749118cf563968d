"""The kopf operators that the controller is measured beside. Each runs in a pod, as the controller does."""

from collections.abc import Iterator
from contextlib import contextmanager

from hack.bench.cluster import create, resource
from hack.bench.meters import servers
from hack.cluster.kubectl import Object, items, kubectl

_PROGRAM = """
import asyncio, time, kopf
kopf.on.login()(kopf.login_with_service_account)
{handlers}
settings = kopf.OperatorSettings()
settings.scanning.disabled, settings.watching.chunk_size = True, 500
asyncio.run(kopf.operator(settings=settings, identity="bare", standalone=True, namespaces=["{namespace}"]))
"""

EMPTY_HANDLERS = """
@kopf.on.create("{group}", "labs")
async def created(**_): pass
@kopf.on.delete("{group}", "labs")
async def deleted(**_): pass
"""

# It prints the time, and stays, once it has read them all.
WATCH = """
unread = {count}
async def read(**_):
    global unread
    if not (unread := unread - 1):
        print(time.time())
for plural in {plurals}:
    kopf.on.event("{group}", plural, id=plural)(read)
"""


@contextmanager
def operator(namespace: str, group: str, handlers: str) -> Iterator[Object]:
    """Gives its pod."""
    rbac, name = "rbac.authorization.k8s.io/v1", {"metadata": {"name": "bare"}}
    rules = [{"apiGroups": [group], "resources": ["*"], "verbs": ["get", "list", "watch", "patch"]}]
    binding = {
        "roleRef": {"kind": "Role", "name": "bare"},
        "subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": namespace}],
    }
    image = servers("controller")[0]["spec"]["containers"][0]["image"]
    program = _PROGRAM.format(handlers=handlers, namespace=namespace)
    container = {
        "name": "main",
        "image": image,
        "command": ["python", "-c", program],
        "resources": {"requests": {"cpu": "200m"}},
    }
    create(
        namespace,
        {"apiVersion": rbac, "kind": "Role", "rules": rules} | name,
        {"apiVersion": rbac, "kind": "RoleBinding"} | name | binding,
        resource("Pod", "bare", {"containers": [container], "terminationGracePeriodSeconds": 0}, "v1"),
    )
    try:
        kubectl("wait", "--namespace", namespace, "pod/bare", "--for=condition=Ready", "--timeout=1m")
        yield items("pods", "--namespace", namespace)[0]
    finally:
        kubectl("delete", "--namespace", namespace, "pod/bare", "role/bare", "rolebinding/bare")
