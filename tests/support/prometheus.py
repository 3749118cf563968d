"""Debian's Prometheus, as a pod of the local cluster."""

import json
import re
import time
from contextlib import contextmanager
from urllib.parse import urlencode

import yaml

from hack.cluster import chart, images
from hack.cluster.kubectl import helm
from hack.layout import ROOT
from hack.shell import exclusively
from tests.support.city import config_map
from tests.support.cluster import is_ready, pod

NAMESPACE = "monitoring"  # the one that the chart lets in by default
ALERTS = (chart.CHART / "files/alerts.yaml").read_text()


def prometheus_pod(name, files, *command, **container):
    """A ConfigMap, and a pod that has its files in its working folder."""
    values = json.loads(helm("get", "values", chart.RELEASE, "--namespace", chart.NAMESPACE, "--output=json"))
    recipe = images.Image(
        "images/local/prometheus.Containerfile", arguments={"BASE": values["images"]["sandbox"]}
    )
    with exclusively("images"):
        image = images.provide_one("prometheus", recipe)
    mounts = [{"name": "files", "mountPath": "/files"}]
    container["resources"] = {"requests": {"cpu": "50m"}}  # a share of a busy CPU
    found = pod(name, *command, image=image, volumeMounts=mounts, workingDir="/files", **container)
    found["spec"]["volumes"] = [{"name": "files", "configMap": {"name": name}}]
    return config_map(name, files), found


class Prometheus:
    def __init__(self, kube, name):
        self._kube, self._name, self.began = kube, name, time.time()

    def ask(self, path, **query):
        address = (
            f"/api/v1/namespaces/{NAMESPACE}/pods/{self._name}:9090/proxy/api/v1/{path}?{urlencode(query)}"
        )
        return json.loads(self._kube.kubectl("get", "--raw", address))["data"]

    def now(self, expression):
        """Each series' labels and value."""
        return [
            (each["metric"], float(each["value"][1]))
            for each in self.ask("query", query=expression)["result"]
        ]

    def since_start(self, expression):
        """All the values of all the series."""
        found = self.ask("query_range", query=expression, start=self.began, end=time.time(), step=2)
        return [float(value) for each in found["result"] for _, value in each["values"]]


@contextmanager
def scraping(cluster):
    """Scrapes Grantry with the job that the docs give."""
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/monitoring.md").read_text(), re.DOTALL)
    [config] = [block for block in map(yaml.safe_load, blocks) if "scrape_configs" in block]
    config |= {
        "global": {"scrape_interval": "3s", "evaluation_interval": "3s"},
        "rule_files": ["alerts.yaml"],
    }
    files = {"prometheus.yml": json.dumps(config), "alerts.yaml": ALERTS}
    name, kube = "prometheus", cluster.within(NAMESPACE)
    probe = {"httpGet": {"path": "/-/ready", "port": 9090}, "periodSeconds": 1, "timeoutSeconds": 5}
    flags = "--config.file=prometheus.yml", "--storage.tsdb.path=/tmp/data"
    cluster.delete("namespace", NAMESPACE)
    cluster.kubectl("create", "namespace", NAMESPACE)
    try:
        rights = "--verb=list,watch", "--resource=endpoints,services,pods"
        cluster.system.kubectl("create", "role", name, *rights)
        cluster.system.kubectl(
            "create", "rolebinding", name, f"--role={name}", f"--serviceaccount={NAMESPACE}:default"
        )
        kube.wait("serviceaccount", "default")
        kube.apply(*prometheus_pod(name, files, "prometheus", *flags, readinessProbe=probe))
        kube.wait("pod", name, is_ready)
        yield Prometheus(kube, name)
    finally:
        cluster.system.delete("role,rolebinding", name)
        cluster.delete("namespace", NAMESPACE, wait=False)
