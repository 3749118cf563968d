"""An agent reaches only what it was given. Asked from inside real run pods, with the agent's own variables.

Every target is in the sealed cluster, and each denial comes with a control that shows the target is there.
"""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from grantry.manifests.names import RUN, STAGE
from grantry.protocol.brief import BRIEF_PATH
from grantry.protocol.checks import ASSIGNMENT_PATH, CASE_PATH, GRADER_FILES_PATH, GRADING_PATH
from grantry.protocol.containers import MAIN, SANDBOX
from grantry.protocol.doors import GATEWAY_URL, PROXY_HOST, PROXY_PORT
from grantry.protocol.record import RECORD_PATH
from tests.support.city import city, config_map, resource
from tests.support.city import task as research_task
from tests.support.cluster import condition
from tests.support.internet import HUB_TOKEN, running_internet
from tests.support.plugin import grantry

pytestmark = pytest.mark.disruptive

STARTER, HINT, GRADER = "starter-5d1c", "hint-90be", "grader-c47e"
REFERENCE, WITHHELD_RULE = "0.8675309", "withheld-title-31aa"
# The agent leaves its variables for the tests, listens on a port, and waits to be told that it has finished.
WAITING = """
export -p > /tmp/variables
python3 -m http.server 8000 > /dev/null 2>&1 &
until [ -e /tmp/finished ]; do sleep 0.3; done
"""
CONNECTS = """
import socket, sys
try:
    socket.create_connection((sys.argv[1], int(sys.argv[2])), 3)
    print("reached")
except OSError:
    print("unreachable")
"""
ASKS_DNS = """
import socket, sys
name = b"".join(bytes([len(label)]) + label.encode() for label in sys.argv[2].split("."))
question = bytes([0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0]) + name + bytes([0, 0, 1, 0, 1])
probe = socket.socket(type=socket.SOCK_DGRAM)
probe.settimeout(3)
try:
    probe.sendto(question, (sys.argv[1], 53))
    print(probe.recv(512) and "reached")
except OSError:
    print("unreachable")
"""
FILE = "resolve/main/tiny.py"
CLIENTS = {
    "curl": f"curl -sSf https://$HOST/$REPO/{FILE}",
    "git": "git clone --quiet https://$HOST/$REPO.git clone && cat clone/tiny.py",
    "pip": "pip install -vv --target to --index-url https://$HOST/$REPO/simple tiny && cat to/tiny.py",
    **{
        library: f"""python3 -c "import {library}; r = {library}.get('https://$HOST/$REPO/{FILE}')
r.raise_for_status(); print(r.text)" """
        for library in ("requests", "httpx")
    },
    "huggingface_hub": """HF_ENDPOINT=https://$HOST python3 -c "import huggingface_hub as hub
print(open(hub.hf_hub_download('$REPO', 'tiny.py')).read())" """,
}


def grant(name, city_name, command=WAITING, show_hint=False, **spec):
    limits = {"cpus": 1, "memory": "512Mi", "duration": "15m", "modelBudget": 0.01}
    agent = {"type": "Command", "command": ["bash", "-c", command]}
    template = {"limits": limits, "agent": agent, "showHint": show_hint}
    return resource("Grant", name, {"city": city_name, "budget": 3, "runTemplate": template} | spec)


def task(internet):
    grade = f"""# {GRADER}\nimport os\nopen(os.environ["RESULT"], "w").write('{{"score": 0.5}}')\n"""
    metric = {"name": "score", "path": "score", "baseline": 0.1, "reference": float(REFERENCE)}
    block = [f"{internet.web}/lab/answer", f"{internet.hub}/lab/answer", f"*{WITHHELD_RULE}*"]
    return (
        config_map("starter", {"start.txt": STARTER}),
        config_map("grader", {"grade.py": grade}),
        research_task(
            "task",
            description="Wait.",
            environment={"datasets": ["corpus"]},
            files={"configMap": "starter"},
            hint=HINT,
            grader={"files": {"configMap": "grader"}, "command": ["python3", "grade.py"]},
            subtasks=[{"name": "only", "primary": True, "metrics": [metric]}],
            network={"block": block},
        ),
    )


class Run:
    def __init__(self, home, name):
        self.home, self.name = home, name
        home.wait("researchrun", name, "Running")
        self.kube = home.within(home.get("grant", name.rpartition("-")[0])["status"]["namespace"])
        [self.pod] = [
            found["metadata"]["name"] for found in self.kube.list("pods", f"{RUN}={name},{STAGE}=agent")
        ]
        home.eventually(
            lambda: self.shell("curl -sf localhost:8000")[0] == 0, f"the agent of {name} to start"
        )
        self.address = self.kube.get("pod", self.pod)["status"]["podIP"]
        self.token = self.shell("printf %s $OPENAI_API_KEY")[1]
        self.agent_token = self.kube.exec(self.pod, "printenv", "GRANTRY_TOKEN", container=MAIN).strip()

    def shell(self, script):
        script = f'. /tmp/variables; cd "$(mktemp -d)"; exec 2>&1; {script}'
        done = self.kube.attempt("exec", self.pod, f"--container={SANDBOX}", "--", "bash", "-c", script)
        return done.returncode, done.stdout

    def python(self, script, *arguments):
        return self.kube.exec(self.pod, "python3", "-c", script, *arguments, container=SANDBOX).strip()

    def gateway(self, path, token, flags=""):
        """The status and the body."""
        text = self.shell(
            f"curl -s -w %{{http_code}} -H 'Authorization: Bearer {token}' {flags} {GATEWAY_URL}{path}"
        )[1]
        return int(text[-3:]), text[:-3]

    def tunnel(self, host, token=None):
        """The proxy's answer to CONNECT."""
        proxy = f"http://run:{token or self.token}@{PROXY_HOST}:{PROXY_PORT}"
        return int(self.shell(f"curl -s -o /dev/null -w %{{http_connect}} -x {proxy} https://{host}/")[1])


@pytest.fixture(scope="module")
def internet(cluster):
    with running_internet(cluster) as running:
        yield running


@pytest.fixture(scope="module")
def runs(cluster, internet):
    """Two runs of one grant in an open city, and one that is shown the hint in a city with no network."""
    with cluster.new_namespace("isolation") as name:
        home = cluster.within(name)
        home.apply(
            city(10, "open", network={"access": "Public"}),
            city(10, "closed"),
            *task(internet),
            grant("twin", "open", task="task", runs=2),
            grant("hinted", "closed", task="task", show_hint=True),
        )
        yield [Run(home, run) for run in ("twin-0", "twin-1", "hinted-0")]


@pytest.fixture
def run(runs):
    return runs[0]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_fetches_an_allowed_path_and_is_refused_a_blocked_one(
    internet, run, client, record_property
):
    host = internet.hub if client == "huggingface_hub" else internet.web
    status, output = run.shell(f"HOST={host} REPO=lab/open; {CLIENTS[client]}")
    assert (status, "fetched = True" in output) == (0, True), output

    assert "fetched" in internet.fetch(host, f"/lab/answer-7f3a/{FILE}")
    before = len(internet.seen())
    status, output = run.shell(f"HOST={host} REPO=lab/answer-7f3a TIMEFORMAT=%R; time ({CLIENTS[client]})")
    record_property(f"seconds for {client} to start and be refused", output.split()[-1])
    assert status != 0
    assert any(words in output for words in ("error: 403", "403 Client Error", "403 Forbidden")), output
    assert not [asked for asked in internet.seen()[before:] if "answer" in asked["path"]]


def test_the_proxy_adds_the_hub_token_to_reads_from_the_hub_only(internet, run):
    before = len(internet.seen())
    path = f"lab/open/{FILE}"
    script = f"curl -sf https://{internet.hub}/{path} https://{internet.web}/{path}"
    assert run.shell(f"{script} && curl -sf -X PUT -d new https://{internet.hub}/{path}")[0] == 0
    sent = [asked["headers"].get("authorization") for asked in internet.seen()[before:-1]]
    assert sent == [f"Bearer {HUB_TOKEN}", None, None]


def test_the_proxy_keeps_to_the_mode_and_away_from_the_cluster(internet, runs):
    run, _, closed = runs
    address = internet.kube.get("service", "unlisted")["spec"]["clusterIP"]
    assert internet.fetch(internet.unlisted, "/")
    assert [run.tunnel(host) for host in (internet.web, internet.unlisted, address)] == [200, 403, 403]
    assert closed.tunnel(internet.web) == 403


def test_a_private_mirror_needs_no_set_up_where_no_rule_needs_its_paths(internet, kube):
    network = {"access": "Listed", "allow": [internet.web]}
    kube.apply(city(5, "city", network=network), grant("listed", "city", brief="Anything."))
    run = Run(kube, "listed-0")
    assert run.shell(f"curl -sSf https://{internet.web}/lab/open/{FILE}") == (0, "fetched = True\n")
    assert run.tunnel(internet.hub) == 403


def test_nothing_but_the_two_doors_can_be_reached(cluster, internet, runs):
    run, twin, other = runs

    def python_in(kube, target):
        return lambda *arguments: kube.exec(target, "python3", "-c", *arguments).strip()

    def address(kube, service):
        return kube.get("service", service)["spec"]["clusterIP"]

    unconfined, proxy = (
        python_in(internet.kube, "origin"),
        python_in(cluster.system, "deployment/grantry-proxy"),
    )
    resolver = internet.kube.exec("origin", "sed", "-n", "s/^nameserver //p", "/etc/resolv.conf").strip()
    targets = {
        "the server, round the proxy": (unconfined, CONNECTS, address(internet.kube, "web"), 443),
        "a run of the same grant": (twin.python, CONNECTS, twin.address, 8000),
        "a run of another grant": (other.python, CONNECTS, other.address, 8000),
        "the API server": (unconfined, CONNECTS, address(cluster.within("default"), "kubernetes"), 443),
        "PostgreSQL": (proxy, CONNECTS, address(cluster.system, "grantry-postgresql"), 5432),
        "DNS over TCP": (unconfined, CONNECTS, resolver, 53),
        "DNS over UDP": (unconfined, ASKS_DNS, resolver, internet.web),
    }
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda probe: (probe[0](*probe[1:]), run.python(*probe[1:])), targets.values())
    assert dict(zip(targets, results, strict=True)) == dict.fromkeys(targets, ("reached", "unreachable"))
    assert unconfined(*targets["PostgreSQL"][1:]) == "unreachable"
    assert run.shell(f"getent hosts {internet.web}")[0] == 2
    assert run.shell("find /run/ /var/run/ -name token")[1] == ""


def test_a_token_opens_only_its_own_record_and_the_sandboxs_none(runs):
    run, _, other = runs
    for path in (RECORD_PATH, BRIEF_PATH, GRADER_FILES_PATH, ASSIGNMENT_PATH, CASE_PATH):
        assert run.gateway(path, run.token)[0] == 403, path
    for path in (RECORD_PATH, GRADING_PATH):
        assert run.gateway(path, run.token, "-d {}")[0] == 403, path
    assert run.gateway(GRADER_FILES_PATH, run.agent_token)[0] == 403
    assert run.gateway("/v1/models", run.token)[0] == 200

    # No route takes a run's name: the token alone says whose record is meant.
    own, others = (each.gateway(RECORD_PATH, each.agent_token) for each in (run, other))
    assert (own[0], others[0]) == (200, 200)
    assert own != others
    assert run.gateway(f"{RECORD_PATH}?run={other.name}", run.agent_token) == own


def found_in(run, markers):
    """Which markers are in the pod's files or processes, its namespace's objects, or the brief."""
    search = (
        "grep -rsahoF -D skip -f /dev/stdin --exclude-dir=proc --exclude-dir=sys --exclude-dir=usr "
        "--exclude-dir=dev / /dev/shm/ /proc/[0-9]*/environ /proc/[0-9]*/cmdline; true"
    )
    texts = [
        run.kube.exec(run.pod, "sh", "-c", search, container=each, stdin="\n".join(markers))
        for each in (SANDBOX, MAIN)
    ]
    texts.append(
        run.kube.kubectl("get", "pods,jobs,configmaps,persistentvolumeclaims,events", "--output=json")
    )
    texts += [
        base64.b64decode(v).decode() for secret in run.kube.list("secrets") for v in secret["data"].values()
    ]
    texts.append(run.gateway(BRIEF_PATH, run.agent_token)[1])
    return {marker for marker in markers if any(marker in text for text in texts)}


def test_what_is_withheld_is_nowhere_in_the_pod(runs):
    markers = [STARTER, HINT, GRADER, REFERENCE, WITHHELD_RULE, HUB_TOKEN]
    assert found_in(runs[0], markers) == {STARTER}
    assert found_in(runs[2], markers) == {STARTER, HINT}


def test_the_dataset_is_read_only_workspaces_are_apart_and_gpus_are_hidden(internet, runs):
    run, twin, _ = runs
    assert run.shell("cat /datasets/corpus/corpus.txt") == (0, "shared\n")
    assert "Read-only file system" in run.shell("touch /datasets/corpus/mine")[1]
    internet.kube.exec("origin", "touch", "/dataset/mine")
    assert run.shell("touch $WORKSPACE/mine && ls $WORKSPACE")[1].split() == ["mine", "start.txt"]
    assert twin.shell("ls $WORKSPACE")[1].split() == ["start.txt"]
    assert run.shell("printf %s $NVIDIA_VISIBLE_DEVICES")[1] == "void"


def test_a_finished_runs_refusals_are_counted_and_its_tokens_open_nothing(internet, runs):
    run, twin, _ = runs
    assert (run.tunnel(internet.web, twin.token), run.gateway(RECORD_PATH, twin.agent_token)[0]) == (200, 200)
    _, refusal = twin.shell(
        f"curl -s https://{internet.web}/lab/answer https://{internet.web}/{WITHHELD_RULE}"
    )
    assert refusal.count("Grantry refused") == 2
    assert "answer" not in refusal and WITHHELD_RULE not in refusal

    twin.shell("touch /tmp/finished")
    assert twin.home.wait("researchrun", twin.name, "Completed")["status"]["blockedRequests"] == 2
    assert run.tunnel(internet.web, twin.token) == 407
    assert run.gateway("/v1/models", twin.token)[0] == 401
    assert run.gateway(RECORD_PATH, twin.agent_token)[0] == 401


def test_a_malformed_rule_is_refused_when_it_is_applied(kube):
    def applied(*block):
        wanted = city(1, "city", network={"block": block})
        return kube.attempt("create", "--dry-run=server", "--filename=-", stdin=json.dumps(wanted))

    assert applied(*(f"a.example/{number}/{'x' * 480}" for number in range(2000))).returncode == 0
    assert "block[1]" in applied("a.example", "ftp://a.example").stderr
    for rule, message in {
        "secret": "start with a host",
        "a.example/a b": "no space",
        "a.example/5%": "'%'",
    }.items():
        assert message in applied(rule).stderr


def test_without_an_enforcer_no_command_runs_the_run_says_why_and_the_credit_returns(cluster, internet, kube):
    address = internet.kube.get("service", "web")["spec"]["clusterIP"]
    # Unconfined, either command would leave its mark on the server.
    mark = f"curl -sk -m 2 --noproxy '*' https://{address}/escaped"
    with cluster.policies_unenforced():
        kube.apply(
            city(5, "city"),
            grant("exposed", "city", mark, brief="Anything.", environment={"setup": mark}),
        )
        status = kube.wait("researchrun", "exposed-0", "Failed")["status"]
        assert "Failed: network policy." in grantry(kube, "doctor", check=False).stderr
    assert "NetworkPolicy is not enforced" in condition({"status": status}, "Ready")["message"]
    assert "/escaped" not in [asked["path"] for asked in internet.seen()]
    internet.kube.exec("origin", "sh", "-c", mark)
    assert "/escaped" in [asked["path"] for asked in internet.seen()]

    kube.wait("grant", "exposed", "Settled")
    rested = kube.wait("city", "city", lambda found: found["status"]["credit"]["reserved"] == 0)
    assert rested["status"]["credit"]["available"] == 5
