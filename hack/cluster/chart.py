"""The chart's release on the local cluster."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hack.cluster.kubectl import Object, helm, kubectl
from hack.layout import ROOT
from hack.shell import HackError, exclusively

RELEASE = "grantry"
NAMESPACE = "grantry-system"
CHART = ROOT / "charts/grantry"


def install(*layers: Object, wait: bool = True) -> None:
    """Install or upgrade. Each layer of values overrides those before it."""
    with exclusively("helm"), tempfile.TemporaryDirectory() as folder:
        # An interrupted helm leaves a pending revision, which would block every later one.
        pending = f"owner=helm,name={RELEASE},status in (pending-install,pending-upgrade,pending-rollback)"
        kubectl("delete", "secrets", "--namespace", NAMESPACE, "--selector", pending)
        flags = ["--namespace", NAMESPACE, "--create-namespace", "--force-conflicts"]
        flags += ["--wait", "--timeout=3m"] if wait else []
        for number, layer in enumerate(layers):
            file = Path(folder, f"{number}.json")
            file.write_text(json.dumps(layer))
            flags.append(f"--values={file}")
        try:
            helm("upgrade", "--install", RELEASE, CHART, *flags)
        except HackError as error:
            raise HackError(f"{error}\n\n{kubectl('get', 'pods', '--namespace', NAMESPACE)}") from None


@contextmanager
def overridden(extra: Object) -> Iterator[None]:
    """Put values on top of the installed ones for a while."""
    installed = json.loads(helm("get", "values", RELEASE, "--namespace", NAMESPACE, "--output=json"))
    try:
        install(installed, extra)
        yield
    finally:
        install(installed)
