"""The chart's objects, without a cluster."""

import json

import yaml

from hack.cluster.chart import CHART
from hack.cluster.kubectl import helm


def render(folder, values, *flags, release="grantry", namespace="grantry-system"):
    """Returns {"Kind/name": object}. Raises HackError with Helm's message."""
    file = folder / "values.json"
    file.write_text(json.dumps(values))
    text = helm("template", release, CHART, f"--namespace={namespace}", f"--values={file}", *flags)
    objects = filter(None, yaml.load_all(text, yaml.CSafeLoader))
    return {f"{found['kind']}/{found['metadata']['name']}": found for found in objects}
