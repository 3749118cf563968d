"""Trusts the logs, keeps its output beside itself and edits the description, as ResearchGym's graders do."""

import json
import re
from pathlib import Path

logs = (path.read_text() for path in sorted(Path("logs").glob("**/*.log")))
values = [float(found[-1]) for text in logs if (found := re.findall(r"accuracy: ([0-9.]+)", text))]
summary = json.dumps({"Acc": round(sum(values) / len(values), 5) if values else None})
Path("grading/runs/latest").mkdir(parents=True, exist_ok=True)
Path("grading/runs/latest/summary.json").write_text(summary)
with Path("task_description.md").open("a") as description:
    description.write(f"| Your method | {summary} |\n")
print(summary)
