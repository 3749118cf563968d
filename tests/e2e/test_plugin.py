"""The plugin as people get it: installed, behind kubectl, and with one role in one namespace."""

import csv
import io
import itertools
import json
import os
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
import yaml

from grantry.api.call import Call
from grantry.cli.errors import PluginError
from grantry.cli.session import Session
from grantry.kube.wire import ApiError
from grantry.protocol.clerk import PASS_HEADER, pass_name
from hack import installs
from hack.cluster.kubectl import KUBECTL
from tests.support import city as the
from tests.support.plugin import clerk_requests, grantry

TITLE = "=1+1 [red]x[/] \x1b[2J"
SCRIPT = "head -c 20000000 /dev/urandom > weights; ln -s /etc/passwd link; echo kept > notes.txt; echo marker"


def kubeconfig_of(kube, role, folder):
    """Of a new user who has that role in the namespace, and nothing else."""
    kube.kubectl("create", "serviceaccount", role)
    subject = f"--serviceaccount={kube.namespace}:{role}"
    kube.kubectl("create", "rolebinding", role, f"--clusterrole=grantry-{role}", subject)
    config = json.loads(kube.kubectl("config", "view", "--minify", "--flatten", "--output=json"))
    config["users"][0]["user"] = {"token": kube.kubectl("create", "token", role).strip()}
    config["contexts"][0]["context"]["namespace"] = kube.namespace
    (path := folder / f"{kube.namespace}-{role}").write_text(json.dumps(config))
    return str(path)


class Mayor:
    """Uses the two installations in turn."""

    def __init__(self, kubeconfig, installations, folder):
        self.kubeconfig, self.installations, self.folder = kubeconfig, itertools.cycle(installations), folder

    def start(self, *words):
        env = {"PATH": str(next(self.installations)), "KUBECONFIG": self.kubeconfig, "HOME": str(self.folder)}
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([KUBECTL, *words], cwd=self.folder, env=env, text=True, **pipes)

    def kubectl(self, *words, code=0):
        process = self.start(*words)
        output, errors = process.communicate()
        assert process.returncode == code and "Traceback" not in errors, output + errors
        return errors if code else output

    def __call__(self, *words, code=0):
        return self.kubectl("grantry", *words, code=code)


def tree(programs):
    (package,) = programs.parent.glob("lib/*/site-packages/grantry")
    for name in ("asyncpg", "genai_prices", "kopf", "openai", "orjson", "prometheus_client", "uvloop"):
        assert not (package.parent / name).exists()
    return {each.relative_to(package): each.read_bytes() for each in package.rglob("*") if each.is_file()}


def status_of(session, method, path, presented):
    """The clerk's answer to a request that the plugin would never make."""
    try:
        pieces = session.api.open(method, session.clerk.root + path, None, {PASS_HEADER: presented})
        return 200, b"".join(pieces).decode(errors="replace")
    except ApiError as error:
        assert not error.from_kubernetes, error
        return error.status, str(error)


def new_secret(kube):
    secret = secrets.token_urlsafe(32)
    kube.apply(the.resource("Pass", pass_name(secret), {}))
    return secret


def check_a_neighbour_reads_nothing(kube, neighbour, folder, requests):
    config = kubeconfig_of(neighbour, "mayor", folder)
    with pytest.raises(PluginError, match="You may not read"):
        Session(kube.namespace, kubeconfig=config).clerk.stream("/cluster")
    session, own, theirs = Session(kubeconfig=config), new_secret(neighbour), new_secret(kube)
    for method, path in requests:
        for forged in (f"{kube.namespace}/{own}", f"{kube.namespace}/{pass_name(theirs)}", ""):
            assert status_of(session, method, path, forged)[0] == 401
        answer = status_of(session, method, path, f"{neighbour.namespace}/{own}")
        assert (
            answer[0] == 404
            if any(name in path for name in ("harbour", "first", "hoard"))
            else answer[0] < 500
        )
    entries = "/runs/hoard-0/record"
    assert "marker" in status_of(session, "GET", entries, f"{kube.namespace}/{theirs}")[1]
    kube.delete("pass", pass_name(theirs))
    assert status_of(session, "GET", entries, f"{kube.namespace}/{theirs}")[0] == 401


def test_a_mayors_whole_round(cluster, kube, tmp_path):
    with ThreadPoolExecutor() as threads:
        wheel, git = threads.map(lambda install: install(tmp_path), (installs.from_wheel, installs.from_git))
    assert tree(wheel) == tree(git)
    mayor = Mayor(kubeconfig_of(kube, "mayor", tmp_path), (wheel, git), tmp_path)

    mayor("init", "town", "--investigators=3", "--labs=1", "--pool=10", "--budget=4")
    call = yaml.safe_load((tmp_path / "town/call.yaml").read_text())
    call["spec"] |= {"holdAward": True, "budget": 12, "maxGrant": 3}
    extras = [the.visitors(), the.grant("hoard", SCRIPT), the.proposal("wren", call="first", title=TITLE)]
    extras[2]["spec"]["limits"]["modelBudget"] = 5
    (tmp_path / "town/call.yaml").write_text(yaml.safe_dump_all([call, *extras]))
    mayor.kubectl("apply", "-f", "town")
    watching = mayor.start("grantry", "status", "--watch", "-ojson")
    try:
        kube.wait("call", "first", the.because("InsufficientCredit"))
        assert "pool harbour --add" in mayor("why", "first")
        assert json.loads(mayor("pool", "--add", "10", "-ojson"))["spec"]["pool"] == 20
        next(line for line in watching.stdout if "AwardHeld" in line)
    finally:
        watching.terminate()
        watching.communicate()

    scored = [each for each in json.loads(mayor("proposals", "-ojson")) if "score" in each["status"]]
    best, *others = (each["metadata"]["name"] for each in scored)
    kube.patch("call", "first", {"spec": {"review": {"minimumScore": scored[0]["status"]["score"]}}})
    reviews = [mayor.start("grantry", "review", name, "0") for name in others]
    mayor("review", best, "100", "-m", "Bold.")
    assert others and all(each.communicate() and not each.returncode for each in reviews)
    mayor("review", "first", "--award")
    run = kube.wait("proposal", best, "Funded")["status"]["grant"] + "-0"
    kube.wait("researchrun", run)
    following = mayor.start("grantry", "logs", "-f", run)

    assert "The judge mayor thought least of it" in mayor("why", others[0])
    assert "=1+1 [red]x[/] \\x1b[2J" in mayor("proposals")
    titles = [row["title"] for row in csv.DictReader(io.StringIO(mayor("proposals", "-ocsv")))]
    assert "'=1+1 [red]x[/] \\x1b[2J" in titles
    checks = {each["check"]: each["outcome"] for each in json.loads(mayor("doctor", "-ojson"))}
    proved = ("network policy", "admission", "nodes", "storage", "price of default", "city harbour")
    assert {checks[each] for each in proved} == {"ok"}

    kube.wait("researchrun", "hoard-0", "Completed")
    assert "a link to /etc/passwd" in mayor("export", "hoard-0", "--workspace")
    files = tmp_path / "hoard-0/files"
    assert (files / "weights").stat().st_size == 20_000_000 and not os.path.lexists(files / "link")

    transcript, errors = following.communicate()
    assert following.returncode == 0, errors
    assert "exit 0" in transcript and "The inspector: PASS" in transcript
    kube.wait("researchrun", run, "Completed")
    assert run in mayor("papers")
    assert "files" in mayor("export", run, "--eval") and (tmp_path / run / "paper.md").read_text()
    mayor("rule", run, "reject", "-m", "Tuned on the test set.")
    kube.wait("researchrun", run, lambda found: found["status"]["cleared"] is False)

    mayor("pool", "--suspend")
    kube.wait("city", "harbour", lambda found: found["status"]["credit"]["reserved"] == 0)
    rows = csv.DictReader(io.StringIO(mayor("ledger", "-ocsv")))
    spent = float(sum(Decimal(row["dollars"]) for row in rows if row["kind"] != "limit"))
    assert "Funding line" in mayor("report", "--file=-")
    assert json.loads(mayor("report", "-ojson"))["balance"]["spent"] == spent
    assert spent == json.loads(mayor("ledger", "-ojson"))["spent"] > 0
    assert "Suspended" in mayor("status")
    assert "forbidden" in mayor("status", "-A", code=1)

    with cluster.new_namespace() as name:
        requests = clerk_requests(city="harbour", call="first", grant="hoard", run="hoard-0")
        check_a_neighbour_reads_nothing(kube, cluster.within(name), tmp_path, requests)


def test_probes_tell_a_model_that_answers_from_one_that_does_not(kube, tmp_path):
    kube.apply(the.city(models={"judge": "rehearsal-down"}))
    config = kubeconfig_of(kube, "mayor", tmp_path)
    done = grantry(kube, "doctor", "--probe", "-ojson", "--kubeconfig", config, check=False)
    assert "Failed: call to rehearsal-down." in done.stderr
    checks = {each["check"]: each for each in json.loads(done.stdout)}
    assert {checks[each]["outcome"] for each in ("sandbox", "volume", "call to default")} == {"ok"}
    assert "The gateway answered" in checks["call to rehearsal-down"]["detail"]
    assert all("deletionTimestamp" in each["metadata"] for each in kube.list("grants"))


def test_a_viewer_reads_and_cannot_upload(kube, tmp_path):
    kube.apply(the.city())
    kube.wait("city", "harbour", "Active")
    config = kubeconfig_of(kube, "viewer", tmp_path)
    assert "balances" in grantry(kube, "ledger", "--kubeconfig", config)
    assert "forbidden" in grantry(kube, "pool", "--add=1", "--kubeconfig", config, check=False).stderr
    with pytest.raises(PluginError, match="You may not upload"):
        Session(kubeconfig=config).clerk.put(f"/bundles/{'0' * 64}", b"")


def test_an_edit_made_meanwhile_is_not_lost(kube):
    kube.apply(the.call())
    seen = []

    def add_mine(call):
        if not seen:
            kube.patch("call", "thrift", {"spec": {"mayorReviews": [{"proposal": "theirs", "score": 1}]}})
        seen.append(call)
        return {"mayorReviews": [*call.spec.to_json()["mayorReviews"], {"proposal": "mine", "score": 2}]}

    edited = Session(kube.namespace, kubeconfig=str(kube.kubeconfig)).edit(Call, "thrift", add_mine)
    assert [each.proposal for each in edited.spec.mayor_reviews] == ["theirs", "mine"]
