"""What `make up` does: the cluster, the images, the rehearsal model and the chart."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template

import yaml

from hack.cluster import chart, images, lifecycle
from hack.cluster.kubectl import Object, apply, kubectl
from hack.shell import step

HERE = Path(__file__).parent
# The image for each of the chart's `images` values.
CHART_IMAGES = {
    "grantry": "grantry",
    "proxy": "grantry-egress",
    "sandbox": "grantry-sandbox",
    "postgresql": "postgres",
}


def local_values(references: dict[str, str]) -> Object:
    values: Object = yaml.safe_load((HERE / "values.yaml").read_text())
    return values | {
        "images": {key: references[name] for key, name in CHART_IMAGES.items() if name in references}
    }


def up(wait: bool = True) -> None:
    """Safe to repeat: only what has changed is rebuilt or restarted."""
    lifecycle.start()
    references = images.provide()
    with step("Installing the chart and the rehearsal model"):
        apply(
            Template((HERE / "rehearsal.yaml").read_text()).substitute(IMAGE=references["grantry-rehearsal"])
        )
        chart.install(local_values(references), wait=wait)
        kubectl("rollout", "status", "deployment/rehearsal", "--namespace=rehearsal", "--timeout=2m")


@contextmanager
def running() -> Iterator[None]:
    """The cluster is taken down afterwards, unless it was up before."""
    was_up = lifecycle.is_up()
    try:
        up()
        yield
    finally:
        if not was_up:
            lifecycle.stop()
