"""A code host, a package index and a model hub for runs to fetch from: one pod in the sealed cluster."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path

from hack.loopback import origin
from hack.loopback.certificates import Authority
from tests.support.cluster import Cluster, is_ready, pod

HUB_TOKEN = "hf_only_the_proxy_has_this"

_START = """
set -eu
mkdir -p /tmp/site /tmp/source /tmp/wheel/tiny-1.dist-info
cd /tmp/source
echo 'fetched = True' > tiny.py
git init --quiet && git add . && git -c user.name=test -c user.email=test@origin.test commit --quiet -m Start
cp tiny.py /tmp/wheel
cd /tmp/wheel/tiny-1.dist-info
printf 'Metadata-Version: 2.1\\nName: tiny\\nVersion: 1\\n' > METADATA
printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' > WHEEL
touch RECORD
cd /tmp/site
for folder in lab/open lab/answer-7f3a; do
    mkdir -p $folder/resolve/main $folder/simple/tiny
    cp /tmp/source/tiny.py $folder/resolve/main
    git clone --quiet --bare /tmp/source $folder.git && git -C $folder.git update-server-info
    python3 -m zipfile -c $folder/simple/tiny/tiny-1-py3-none-any.whl /tmp/wheel/*
    echo '<a href="tiny-1-py3-none-any.whl">tiny</a>' > $folder/simple/tiny/index.html
done
exec python3 /origin/origin.py 0.0.0.0 8443 /origin/server.pem /tmp/site
"""


@dataclass
class Internet:
    """Three names for one server. The proxy may reach `web` and `hub`, and not `unlisted`."""

    kube: Cluster

    def __post_init__(self):
        self.web, self.hub, self.unlisted = (
            f"{name}.{self.kube.namespace}.svc.cluster.local" for name in ("web", "hub", "unlisted")
        )

    def fetch(self, host, path):
        """From the server's own pod, which no policy confines."""
        return self.kube.exec("origin", "curl", "-sSf", "--cacert", "/origin/ca.pem", f"https://{host}{path}")

    def seen(self):
        return json.loads(self.fetch(self.web, "/seen"))


def _secret(name, data):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}


def _service(name):
    spec = {"selector": {"app": "origin"}, "ports": [{"port": 443, "targetPort": 8443}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def _origin_pod(dataset):
    mounts = [{"name": "origin", "mountPath": "/origin"}, {"name": "dataset", "mountPath": "/dataset"}]
    ready = {"tcpSocket": {"port": 8443}, "periodSeconds": 1}
    found = pod(
        "origin", "sh", "-c", _START, labels={"app": "origin"}, volumeMounts=mounts, readinessProbe=ready
    )
    found["spec"]["volumes"] = [
        {"name": "origin", "secret": {"secretName": "origin"}},
        {"name": "dataset", "hostPath": {"path": dataset, "type": "DirectoryOrCreate"}},
    ]
    # Writable by anyone, so that only a read-only mount can stop a run from changing it.
    fill = ["sh", "-c", "echo shared > /dataset/corpus.txt && chmod -R a+rwX /dataset"]
    as_root = {"securityContext": {"runAsUser": 0, "runAsNonRoot": False}, "volumeMounts": mounts}
    found["spec"]["initContainers"] = [
        pod("fill", *fill, **as_root)["spec"]["containers"][0] | {"name": "fill"}
    ]
    return found


@contextlib.contextmanager
def running_internet(cluster):
    """While it lasts, the chart has these hosts, a hub token and the dataset `corpus`."""
    with cluster.new_namespace("internet") as name:
        internet, authority = Internet(cluster.within(name)), Authority("internet")
        dataset = f"/run/{name}"  # in the node's memory
        files = {
            "origin.py": Path(origin.__file__).read_text(),
            "server.pem": authority.issue(internet.web, internet.hub, internet.unlisted),
            "ca.pem": authority.certificate,
        }
        internet.kube.apply(
            _secret("origin", files), _origin_pod(dataset), *map(_service, ("web", "hub", "unlisted"))
        )
        cluster.system.apply(_secret(name, {"ca": authority.certificate, "token": HUB_TOKEN}))
        values = {
            "egress": {
                "privateHosts": [internet.web, internet.hub],
                "extraCaSecret": {"name": name, "key": "ca"},
                "huggingFace": {"hosts": [internet.hub], "tokenSecret": {"name": name, "key": "token"}},
            },
            "datasets": {"corpus": {"hostPath": {"path": dataset}, "size": "1Mi"}},
            "proxy": {"replicas": 2},
        }
        try:
            internet.kube.wait("pod", "origin", is_ready)
            with cluster.values(values):
                yield internet
        finally:
            cluster.system.delete("secret", name)
