"""When the pod began, as nearly as its containers can know: when its gate started."""

import time
from pathlib import Path


def mark_start(tools: Path) -> None:
    (tools / "started").write_text(str(time.time()))


def pod_age(tools: Path) -> float:
    return time.time() - float((tools / "started").read_text())
