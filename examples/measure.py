"""usage: measure.py TASK... Trains and grades each task's baseline and reference, with no cluster."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

EXAMPLES = Path(__file__).resolve().parent


def unpack(task: str, part: str, folder: Path) -> Path:
    """Writes the files of the task's `starter` or `grader` ConfigMap into the folder."""
    generators = yaml.safe_load((EXAMPLES / task / "kustomization.yaml").read_text())["configMapGenerator"]
    (files,) = (each["files"] for each in generators if each["name"] == f"{task}-{part}")
    for file in files:
        shutil.copy(EXAMPLES / task / file, folder)
    return folder


def train(workspace: Path) -> None:
    subprocess.run([sys.executable, "train.py"], cwd=workspace, check=True, stdout=subprocess.DEVNULL)


def grade(task: str, workspace: Path) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        folder = unpack(task, "grader", Path(scratch))
        variables = os.environ | {"WORKSPACE": str(workspace), "RESULT": str(folder / "result.json")}
        command = [sys.executable, "grade.py"]
        subprocess.run(command, cwd=folder, env=variables, check=True, stdout=subprocess.DEVNULL)
        return json.loads((folder / "result.json").read_text())


def measure(task: str, solution: str) -> Any:
    """The grader's output for the `baseline`, which is the starter untouched, or for the `reference`."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = unpack(task, "starter", Path(scratch))
        if solution == "reference":
            shutil.copytree(EXAMPLES / task / "reference", workspace, dirs_exist_ok=True)
        train(workspace)
        return grade(task, workspace)


if __name__ == "__main__":
    for name in sys.argv[1:] or sys.exit(__doc__):
        for kind in ("baseline", "reference"):
            print(name, kind, json.dumps(measure(name, kind)))
