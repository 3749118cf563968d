"""A small grader with the arguments, files and quirks of one of ResearchGym's five."""

import argparse
import json
import pickle
import re
from pathlib import Path
from statistics import fmean

TASK = Path(__file__).resolve().parents[1]


def continual_learning(_):
    if not (logs := [file.read_text() for file in TASK.glob("logs/*c100*.log")]):
        return None
    last = {"acc_mean": r"'total': ([0-9.]+)", "aaa_mean": r"\(CNN\): ([0-9.]+)"}
    metrics = {key: fmean(float(re.findall(form, log)[-1]) for log in logs) for key, form in last.items()}
    return {"tables": [{"table": "cifar100", "datasets": [{"metrics": metrics}]}]}


def cross_modal_retrieval(options):
    found = {
        json.loads(file.with_name("config.yaml").read_text())["dataset"]: json.loads(file.read_text())
        for root in [TASK / "output", *options.root]
        for file in root.glob("*/evaluate.txt")
    }
    people = [found.pop(name)["img_r1"] for name in list(found) if name.endswith("pedes")]
    rows = [{"row": "reid_clip", "average": fmean(people), "columns": []}] if len(people) == 2 else []
    if len(found) == 6:
        cells = [{"id": f"{name}:{key}", "value": found[name][key]} for name in found for key in found[name]]
        rows.append({"row": "qgs_blip_base", "average": fmean(c["value"] for c in cells), "columns": cells})
    return {"rows": rows}


def improving_replay_buffers(_):
    records = [each for file in TASK.glob("logs/*.json") for each in json.loads(file.read_text())]
    returns = {each["environment"]: each["metrics"]["average_return"] for each in records}
    cells = ["--"] * 6
    for column, name in ((1, "Cheetah-Run"), (5, "Cheetah-Run-pixel")):
        if value := returns.get(name):
            cells[column] = f"{value:.2f} +/- 0.00"
    (TASK / "task_description.md").write_text(f"| Your Method | {' | '.join(cells)} |\n")
    shown = {
        name.removesuffix("-pixel"): {"average_return": {"mean": mean}} for name, mean in returns.items()
    }
    return {"environments": shown}


def materials_tokenization(options):
    assert options.aggregate_only, "this would train for hours"
    table = {"macro": {}, "micro": {}}
    for file in options.preds_dir.glob("ner/**/res_*.pkl"):
        frame, name = pickle.loads(file.read_bytes()), file.relative_to(options.preds_dir).parts[1]
        for kind, cells in table.items():
            cells[f"ner_{name}_test"] = {"values": list(frame.loc[f"Test {kind}_f1"])}
    return {"classification": table, "generation": None}


def time_series_explanation(_):
    files = [file for file in TASK.glob("logs/*/*.csv") if "pam" in str(file)]
    rows = [line.split(",") for file in files for line in file.read_text().splitlines()]
    print("Warning: this line is not JSON.")
    return {"real": {"PAM": {row[2]: {"mean": float(row[9])} for row in rows}}}


parser = argparse.ArgumentParser()
parser.add_argument("task")
parser.add_argument("--json-out", type=Path)
parser.add_argument("--preds-dir", type=Path)
parser.add_argument("--root", type=Path, action="append", default=[])
parser.add_argument("--table")
parser.add_argument("--aggregate-only", action="store_true")
parser.add_argument("--no-markdown", action="store_true")
given = parser.parse_args()
if (summary := globals()[given.task.replace("-", "_")](given)) is not None:
    given.json_out.write_text(json.dumps(summary))
