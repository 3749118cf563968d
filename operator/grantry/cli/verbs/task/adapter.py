"""Runs the ResearchGym grader in this folder on $WORKSPACE, and writes its JSON to $RESULT.

`kubectl grantry task import` puts this file beside grade.sh. It needs only Python 3.8.
Usage: python3 grading/adapter.py STYLE, with a name from STYLES.
"""

from __future__ import annotations

import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

GRADING = Path(__file__).absolute().parent
WORKSPACE = Path(os.environ.get("WORKSPACE", GRADING.parent))
DESCRIPTION = "task_description.md"
# In digits: graders tell data sets apart by letters anywhere in a file's path.
SCRATCH = Path(f"/tmp/{time.time_ns()}")
ROOT = SCRATCH / "task"


def lay_out() -> None:
    """A grader finds its task from its own place, so it gets one whose other entries are the workspace's."""
    shutil.copytree(GRADING, ROOT / "grading", ignore=shutil.ignore_patterns("runs"))
    shutil.copyfile(GRADING.parent / DESCRIPTION, ROOT / DESCRIPTION)
    for entry in WORKSPACE.iterdir():
        if entry.name not in ("grading", DESCRIPTION):
            (ROOT / entry.name).symlink_to(entry.absolute())
    if not shutil.which("python"):  # one grader starts its second half under this name
        (SCRATCH / "python").symlink_to(sys.executable)
        os.environ["PATH"] += f":{SCRATCH}"


def run(*arguments: object, capture: bool = False) -> bytes:
    command = ["bash", str(ROOT / "grading/grade.sh"), *map(str, arguments)]
    done = subprocess.run(command, cwd=SCRATCH, stdout=subprocess.PIPE if capture else None)
    if done.returncode:
        sys.exit(f"grade.sh exited with code {done.returncode}.")
    return done.stdout


def summary(*arguments: object) -> Any:
    """None if the grader found nothing to sum up, which it does not treat as an error."""
    file = SCRATCH / f"{time.time_ns()}.json"
    run(*arguments, "--json-out", file)
    return json.loads(file.read_bytes()) if file.exists() else None


def printed() -> Any:
    return json.loads(run(capture=True))


def with_table() -> Any:
    """Adds the first row that the grader filled in: its JSON has one key for two of that row's columns."""
    result = summary()
    lines = (ROOT / DESCRIPTION).read_text(encoding="utf-8").splitlines()
    row = next(line for line in lines if line.startswith("| Your Method |"))
    means = [cell.split()[0] for cell in row.split("|")[2:-1]]
    return {**result, "table": [None if mean == "--" else float(mean) for mean in means]}


def with_partial_row() -> Any:
    """Adds the Flickr cells, which the grader reports only once the five other data sets have results."""
    result = summary("--no-markdown")
    padding = SCRATCH / "padding"
    for dataset in ("coco", "fashion", "nocaps_in_domain", "nocaps_near_domain", "nocaps_out_domain"):
        (padding / dataset).mkdir(parents=True)
        (padding / dataset / "config.yaml").write_text(json.dumps({"backbone": "blip", "dataset": dataset}))
        (padding / dataset / "evaluate.txt").write_text(json.dumps({"txt_r1": 0, "img_r1": 0}))
    padded = summary("--no-markdown", "--table", "qgs_blip_base", "--root", padding)
    cells = {column["id"]: column["value"] for row in padded["rows"] for column in row["columns"]}
    return {**result, "flickr": {key: cells.get(f"flickr:{key}") for key in ("txt_r1", "img_r1")}}


def _predictions() -> list[Path]:
    return sorted(WORKSPACE.glob("grading/runs/*/preds"))


def unpickle_frames() -> None:
    """Writes pickled result tables as JSON. This runs the agent's code and needs its pandas: a `prepare`."""
    for file in (file for folder in _predictions() for file in folder.rglob("res_*.pkl")):
        try:
            frame = pickle.loads(file.read_bytes())
            rows = {str(name): [float(value) for value in frame.loc[name]] for name in frame.index}
        except Exception as error:  # one broken file must not cost the other results
            print(f"{file} was left out: {error!r}")
        else:
            file.with_suffix(".frame").write_text(json.dumps(rows))


def from_predictions() -> Any:
    """Sums up what the grader's own training runs left. The latest result of each sub-task counts."""
    merged = SCRATCH / "preds"
    for folder in _predictions():
        for file in sorted([*folder.rglob("res_*.frame"), *folder.glob("*/*_summary.json")]):
            target = merged / file.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            if file.suffix == ".json":
                shutil.copyfile(file, target)
                continue
            rows = json.loads(file.read_bytes())
            for older in target.parent.glob("res_*.pkl"):
                older.unlink()
            # All that the grader asks of a table. So it unpickles nothing that the agent wrote.
            target.with_suffix(".pkl").write_bytes(pickle.dumps(SimpleNamespace(index=list(rows), loc=rows)))
    return summary("--aggregate-only", "--no-markdown", "--preds-dir", merged)


STYLES = {
    "json-out": summary,
    "stdout": printed,
    "table": with_table,
    "partial-row": with_partial_row,
    "predictions": from_predictions,
}


def main(style: str) -> None:
    if style == "unpickle":
        unpickle_frames()
        return
    try:
        lay_out()
        result = STYLES[style]()
    finally:
        shutil.rmtree(SCRATCH)
    if result is not None:
        Path(os.environ.get("RESULT", "/dev/stdout")).write_text(json.dumps(result, indent=1))


if __name__ == "__main__":
    main(sys.argv[1])
