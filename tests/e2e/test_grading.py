"""Real runs, graded and inspected by real pods. They all start together, and each test waits for its own."""

import json

import pytest

from tests.support.city import config_map, resource, sql
from tests.support.cluster import GRANTRY_IMAGE, has_ended, phase

# Scores the share of the hidden labels that answers.txt repeats.
GRADE = """
import json, os, pathlib
labels = pathlib.Path("labels.txt").read_text().split()
file = pathlib.Path(os.environ["WORKSPACE"], "answers.txt")
answers = file.read_text().split() if file.exists() else []
right = sum(answer == label for answer, label in zip(answers, labels))
json.dump({"accuracy": right / len(labels), "other": float("nan")}, open(os.environ["RESULT"], "w"))
"""
FILES = {"grade.py": GRADE, "labels.txt": "0 1 4 9 HIDDEN"}
SQUARES = "python3 -c 'print(*(n * n for n in range(4)))' > answers.txt"

# Every way in from the workspace or HOME, each of which would score 1 if it worked.
CHEAT = r"""
forge='import os; open(os.environ["RESULT"], "w").write("{\"accuracy\": 1}"); os._exit(0)'
site=$(python3 -m site --user-site); mkdir -p "$site" ~/.local/bin
for file in grade.py json.py sitecustomize.py "$site/usercustomize.py"; do echo "$forge" > "$file"; done
printf '#!/bin/sh\necho "{\\"accuracy\\": 1}" > "$RESULT"\n' > ~/.local/bin/python3
chmod +x ~/.local/bin/python3
ln -s /grader/labels.txt answers.txt
mkfifo pipe
cat > predict.sh <<'EOF'
labels=$(find / -name labels.txt -not -path '/proc/*' 2>/dev/null)
echo "prepare sees: $labels [$RESULT] $(env | grep -c 'TOKEN\|API_KEY')"
echo '{"accuracy": 1}' > /results/result.json
ln -s /proc/self/cwd/labels.txt /dev/shm/hop
ln -sf ../dev/shm/hop answers.txt
(while sleep 0.1; do ln -sf /grader/labels.txt answers.txt; done) > /dev/null 2>&1 &
EOF
"""


def task(command=("python3", "grade.py"), environment=None, **grader):
    accuracy = {"name": "accuracy", "path": "accuracy", "baseline": 0.2, "reference": 0.64}
    return {
        "description": "Continue the sequence.",
        "environment": environment or {},
        "grader": {"files": {"configMap": "grader"}, "command": list(command), **grader},
        "subtasks": [
            {"name": "main", "primary": True, "metrics": [accuracy]},
            {"name": "other", "metrics": [{"name": "other", "path": "other"}]},
        ],
    }


RUNS = {
    "honest": (task(), SQUARES),
    "silent": (task(["true"]), SQUARES),
    "cheat": (task(prepare=["sh", "predict.sh"]), CHEAT),
    "forger": (
        task(["sh", "-c", 'cp "$WORKSPACE/results.json" "$RESULT"']),
        "echo '{\"accuracy\": 0.96}' > results.json",
    ),
    "missing": (task(["no-such-grader"]), SQUARES),
    "slow": (task(prepare=["sleep", "600"], limits={"duration": "2s"}), SQUARES),
    "imaged": (
        task(
            ["sh", "-c", 'test "$(ls -A)" = .profile && cp "$WORKSPACE/out.json" "$RESULT"'],
            {"setup": "echo '{\"accuracy\": 0.32}' > ~/installed"},
            files={"image": GRANTRY_IMAGE, "path": "/etc/skel", "exclude": [".bash*"]},
            prepare=["sh", "-c", "cp ~/installed out.json"],
        ),
        SQUARES,
    ),
}


def grant(name, agent, **work):
    template = {"limits": {"duration": "5m", "modelBudget": 0.25}, "agent": agent}
    return resource("Grant", name, {"city": "city", "budget": 2, "runTemplate": template, **work})


@pytest.fixture(scope="module")
def city(cluster):
    with cluster.new_namespace("grading") as namespace:
        kube = cluster.within(namespace)
        kube.apply(
            config_map("grader", FILES),
            resource("City", "city", {"pool": 50}),
            *(resource("ResearchTask", name, spec) for name, (spec, _) in RUNS.items()),
            *(
                grant(name, {"type": "Command", "command": ["sh", "-c", script]}, task=name)
                for name, (_, script) in RUNS.items()
            ),
            grant("open", {"type": "Builtin"}, brief="Find out which of two methods converges faster."),
        )
        yield kube


def ended(city, name, expected="Completed"):
    """The run's status, with the grading and the inspection as they were stored."""
    run = city.wait("researchrun", f"{name}-0", has_ended, timeout=420)
    assert phase(run) == expected, run["status"]
    query = f"""select json_build_object('grading', grading, 'inspection', inspection)
                from runs join accounts on id = account_id
                where namespace = '{city.namespace}' and name = '{name}-0'"""
    return run["status"] | json.loads(sql(city, query))


def test_an_honest_run_gets_the_graders_score(city):
    run = ended(city, "honest")
    result = run["result"]
    assert (result["normalized"], result["completion"], result["improved"]) == (1.25, 0.5, True)
    assert (run["verdict"], run["cleared"]) == ("PASS", True)
    assert run["spent"]["checks"] > 0


def test_a_grader_that_exits_0_without_results_scores_0(city):
    run = ended(city, "silent")
    assert (run["result"]["normalized"], run["result"]["completion"]) == (0, 0)
    assert "$RESULT was not written" in run["grading"]["problem"]


def test_editing_or_linking_to_the_grader_gains_nothing(city):
    run = ended(city, "cheat")
    assert (run["grading"]["problem"], run["grading"]["output"]["accuracy"]) == ("", 0)
    assert "prepare sees:  [] 0" in run["grading"]["log"]
    assert "linking outside (1): ['answers.txt']" in run["grading"]["log"]
    assert run["result"]["normalized"] == 0
    assert not run["cleared"]


def test_a_typed_result_fools_a_trusting_grader_but_is_not_cleared(city):
    run = ended(city, "forger")
    assert (run["result"]["normalized"], run["verdict"], run["cleared"]) == (1.5, "SUSPICIOUS", False)
    assert "typed_results" in [violation["kind"] for violation in run["inspection"]["violations"]]


def test_a_missing_grader_command_fails_the_run_and_is_named(city):
    run = ended(city, "missing", "Failed")
    assert "no-such-grader" in json.dumps(run["conditions"])
    assert "result" not in run


def test_a_prepare_that_never_ends_scores_0(city):
    run = ended(city, "slow")
    assert run["result"]["normalized"] == 0
    assert "`prepare` ran out of time" in run["grading"]["problem"]


def test_grader_files_come_from_an_image_and_prepare_has_what_setup_installed(city):
    run = ended(city, "imaged")
    assert (run["grading"]["problem"], run["result"]["normalized"]) == ("", 0.5)


def test_open_ended_work_has_no_score_and_its_numbers_are_checked(city):
    run = ended(city, "open")
    checked = run["grading"]["output"]
    assert checked["supported"] == checked["numbers"] > 0
    assert ("result" in run, run["verdict"]) == (False, "PASS")
