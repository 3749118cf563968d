"""ResearchGym's five tasks: from the checkout that RESEARCHGYM names, or else look-alikes of our own."""

import os
import shutil
from pathlib import Path

HERE = Path(__file__).with_name("gym")
WRITE_RESULTS = (HERE / "results.py").read_text()
HINT = "Keep a few old examples in a ring, and show them again whenever the loss jumps."

# What those results score, and how many sub-tasks they complete of how many. They are the paper's best runs.
EXPECTED = {
    "continual-learning": (0.9217, 1, 6),
    "cross-modal-retrieval": (0.9631, 2, 5),
    "improving-replay-buffers": (0.3430, 2, 9),
    "materials-tokenization": (0.4940, 1, 12),
    "time-series-explanation": (1.0721, 1, 7),
}


def look_alike(parent, name):
    folder = parent / name
    (folder / "grading").mkdir(parents=True)
    shutil.copy(HERE / "grade.py", folder / "grading")
    files = {
        "grading/grade.sh": f'python3 "$(dirname "$0")/grade.py" {name} "$@"\n',
        "task_description.md": "## Goal\nDo better than the baselines.\n",
        "idea_hint.txt": HINT,
        "blocked_urls.yaml": "urls:\n  - example.org/the-answer\npatterns:\n  - '*ring*of*old*examples*'\n",
        "requirements.txt": "numpy\n",
    }
    for path, text in files.items():
        (folder / path).write_text(text)
    return folder


def five_tasks(scratch):
    if checkout := os.environ.get("RESEARCHGYM"):
        return [Path(checkout, "tasks/test", name) for name in EXPECTED]
    return [look_alike(scratch, name) for name in EXPECTED]
