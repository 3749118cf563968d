"""The agent's pod, through real Grants. They all start together, and each test waits for its own."""

import json

import pytest

from tests.support import city as the
from tests.support.city import config_map, resource, sql, task
from tests.support.cluster import GRANTRY_IMAGE, has_ended, phase

LOOK_AROUND = r"""
python3 - <<'END'
import json, os, ssl, subprocess
def shell(script):
    return subprocess.run(script, shell=True, capture_output=True, text=True).stdout.strip()
dataset, ours = "/datasets/certificates", ("/grantry/lib", "/grantry", "/proc/1/mem", "/proc/1/fd/1")
print(json.dumps({
    "env": dict(os.environ),
    "folder": os.getcwd(),
    "files": sorted(os.listdir()),
    "commits": shell("git log --format=%s; git status --porcelain"),
    "task": open(os.environ["GRANTRY_TASK"]).read(),
    "roots": len(ssl.create_default_context().get_ca_certs()),
    "shm": shell("stat --file-system --format=%T /dev/shm"),
    "dataset": [len(os.listdir(dataset)), os.statvfs(dataset).f_flag & os.ST_RDONLY],
    "models": shell('curl -s -H "Authorization: Bearer $OPENAI_API_KEY" $OPENAI_BASE_URL/models'),
    "record": shell('curl -s -H "Authorization: Bearer $OPENAI_API_KEY" $ANTHROPIC_BASE_URL/run/record'),
    "writable": [path for path in ours if os.access(path, os.W_OK)],
    "installed": shell("pebble"),
}))
END
"""

# Installs a package with a program in it, with no network.
INSTALL = r"""
mkdir -p /tmp/p/pebble-1.dist-info /tmp/p/pebble-1.data/scripts && cd /tmp/p
printf '#!/bin/sh\necho rolling\n' > pebble-1.data/scripts/pebble && chmod +x pebble-1.data/scripts/pebble
printf 'Metadata-Version: 2.1\nName: pebble\nVersion: 1\n' > pebble-1.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > pebble-1.dist-info/WHEEL
touch pebble-1.dist-info/RECORD
python3 -m zipfile -c ../pebble-1-py3-none-any.whl * && pip install --no-index ../pebble-1-py3-none-any.whl
"""

# Runs in the sandbox container only, whose processes are all that `kill -1` can reach.
KILL_EVERYTHING = """
sleep 600 &
(sleep 0.1 &)
for signal in INT TERM HUP STOP KILL; do kill -s $signal 1; done
kill -9 -1
wait; sleep 1
echo "processes: $(cat /proc/[0-9]*/comm | sort | xargs)"
"""

# Ends the whole container, as an OOM does on cgroup v2, by leaving its first process no CPU time.
GO_DOWN_ONCE = """
[ -e once ] && exec echo back
touch once && prlimit --pid 1 --cpu=0:0 && yes
"""

TWICE = "echo $GRANTRY_SEED >> ~/starts; echo again >> log; cat log ~/starts"
UNTIL_PAUSED = "[ -e begun ] && exec cat begun; echo first > begun; echo waiting; sleep 600"


def grant(name, script, limits=None, **more):
    limits = {"duration": "5m", "modelBudget": 0.1} | (limits or {})
    return the.grant(name, script, budget=5, limits=limits, city="city", **more)


@pytest.fixture(scope="module")
def city(cluster):
    [node, *_] = cluster.list("nodes")
    bare = next(name for image in node["status"]["images"] for name in image["names"] if "/pause:" in name)
    starter = {"train.py": "print(1)", "notes.secret": "left out"}
    with cluster.new_namespace("sandbox") as namespace:
        kube = cluster.within(namespace)
        kube.apply(
            config_map("starter", starter),
            resource("City", "city", {"pool": 100}),
            task(
                "equipped",
                files={"configMap": "starter", "exclude": ["*.secret"]},
                environment={"datasets": ["certificates"], "setup": INSTALL},
            ),
            task(
                "imaged",
                files={"image": GRANTRY_IMAGE, "path": "/app/grantry/pod", "exclude": ["__*", "runner/"]},
            ),
            grant("twice", TWICE),
            grant("paused", UNTIL_PAUSED),
            grant(
                "equipped",
                LOOK_AROUND,
                task="equipped",
                agent={"env": [{"name": "TEXT", "value": "$(HOME) $$"}]},
            ),
            grant("imaged", "git ls-files; echo edited >> gate.py", task="imaged", limits={"gpus": 2}),
            grant("killer", KILL_EVERYTHING),
            grant("restarted", GO_DOWN_ONCE),
            grant("slow", "echo begun; sleep 600", limits={"duration": "40s"}),
            grant("broken-setup", "true", environment={"setup": "echo no such package; exit 7"}),
            grant("bare", "true", environment={"image": bare}),
        )
        yield kube


def ended(city, name):
    return city.wait("researchrun", name, lambda run: run["status"]["stopReason"], timeout=420)["status"]


def commands(city, name, stop="Finished"):
    status = ended(city, name)
    assert status["stopReason"] == stop, status
    query = f"""select json_agg(event order by number) from records join accounts on id = run_id
                where namespace = '{city.namespace}' and name = '{name}' and event->>'type' = 'command'"""
    return json.loads(sql(city, query))


def agent_jobs(city, name):
    namespace = city.wait("grant", name, lambda grant: grant["status"]["namespace"])["status"]["namespace"]
    return city.within(namespace).list("jobs", "grantry.dev/stage=agent")


def test_a_paused_run_keeps_its_record_and_is_started_again(city):
    city.wait("researchrun", "paused-0", "Running", timeout=300)
    job = agent_jobs(city, "paused")[-1]["metadata"]
    run_namespace = city.within(job["namespace"])
    city.eventually(lambda: "waiting" in run_namespace.attempt("logs", f"job/{job['name']}").stdout, "output")
    city.patch("researchrun", "paused-0", {"spec": {"suspend": True}})
    city.wait("researchrun", "paused-0", "Suspended")
    city.patch("researchrun", "paused-0", {"spec": {"suspend": False}})
    first, second = commands(city, "paused-0")
    assert (first["output"], first["interruption"], second["output"]) == (
        "waiting\n",
        "PodStopped",
        "first\n",
    )


def test_a_run_continues_from_a_copy_of_another(city):
    city.apply(resource("ResearchRun", "more", {"grant": "twice", "seed": 5, "resumeFrom": "twice-0"}))
    assert commands(city, "twice-0")[0]["output"] == "again\n0\n"
    assert [each["output"] for each in commands(city, "more")] == ["again\n0\n", "again\nagain\n0\n5\n"]


def test_commands_get_their_workspace_tools_and_variables(city):
    [command] = commands(city, "equipped-0")
    seen = json.loads(command["output"])
    env = seen["env"]
    assert (seen["folder"], seen["files"], seen["commits"]) == (
        env["WORKSPACE"],
        [".git", "train.py"],
        "Starter files",
    )
    assert (env["TEXT"], env["GRANTRY_SEED"], env["OMP_NUM_THREADS"]) == ("$(HOME) $$", "0", "1")
    assert env["https_proxy"].startswith(f"http://run:{env['ANTHROPIC_AUTH_TOKEN']}@")
    assert env["NVIDIA_VISIBLE_DEVICES"] == "void"
    assert env["GRANTRY_MODEL"] in seen["models"] and "Sort the pebbles." in seen["task"]
    assert (seen["installed"], seen["shm"]) == ("rolling", "tmpfs") and seen["roots"] > 50
    assert all(seen["dataset"]), "the dataset has files, and is read-only"
    assert "wrong_scope" in seen["record"] and seen["writable"] == []


def test_starter_files_come_from_an_image_and_gpus_go_to_the_sandbox(city):
    [command] = commands(city, "imaged-0")
    assert (
        "gate.py" in command["output"].split()
        and "__" not in command["output"]
        and "/" not in command["output"]
    )
    assert [(file["path"], file["change"]) for file in command["files"]] == [("gate.py", "Modified")]
    pod = agent_jobs(city, "imaged")[0]["spec"]["template"]["spec"]
    gpus = {each["name"]: each["resources"]["limits"].get("nvidia.com/gpu") for each in pod["initContainers"]}
    assert gpus == {"gate": None, "files": None, "workspace": None, "sandbox": "2"}


def test_killing_everything_spares_the_server_and_leaves_no_zombie(city):
    [command] = commands(city, "killer-0")
    assert "python3" in command["output"] and "sleep" not in command["output"].partition("processes:")[2]


def test_a_restart_of_the_sandbox_does_not_end_the_run(city):
    first, second = commands(city, "restarted-0")
    assert (first["interruption"], second["output"]) == ("SandboxRestart", "back\n")


def test_an_agent_that_runs_out_of_time_still_has_its_record(city):
    [command] = commands(city, "slow-0", "TimeLimit")
    assert (command["output"], command["interruption"]) == ("begun\n", "Timeout")


@pytest.mark.parametrize(
    ("name", "words"),
    [("broken-setup", ["exited with 7", "no such package"]), ("bare", ["pause", "/bin/sh"])],
)
def test_a_task_that_cannot_start_fails_and_says_why(city, name, words):
    run = city.wait("researchrun", f"{name}-0", has_ended, timeout=420)
    assert (phase(run), run["status"]["stopReason"]) == ("Failed", "TaskFault")
    assert all(word in json.dumps(run["status"]["conditions"]) for word in words)
