"""A mayor's objects, and what a test reads from them."""

from datetime import datetime

from grantry.money.amounts import micros
from tests.support.cluster import condition
from tests.support.plugin import grantry

CITY = "harbour"
CONTROLLER = "grantry-controller"


def resource(kind, name, spec):
    return {"apiVersion": "grantry.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def config_map(name, files):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": files}


def city(pool=100, name=CITY, **spec):
    return resource("City", name, {"pool": pool} | spec)


def lab(name="training", investigators=({"name": "swift", "role": "Maverick"},), **spec):
    return resource(
        "Lab", name, {"city": CITY, "mandate": "Optimisers.", "investigators": investigators} | spec
    )


def visitors(*names, **spec):
    """A lab whose investigators answer for themselves, so that a call to it stays open and costs nothing."""
    people = [{"name": name, "role": "Maverick", "external": True} for name in names or ["wren"]]
    return lab("visitors", people, **spec)


def call(name="thrift", budget=10, **spec):
    return resource("Call", name, {"city": CITY, "brief": "Train in fewer steps.", "budget": budget} | spec)


def proposal(name, investigator="wren", **spec):
    answer = {
        "call": "thrift",
        "lab": "visitors",
        "investigator": investigator,
        "title": "Halve the width first",
        "method": "Train at half width instead, then widen, against a baseline on the same budget: 20% less.",
        "limits": {"duration": "5m", "modelBudget": 0.25},
    }
    return resource("Proposal", name, answer | spec)


def grant(name, script="true", budget=2, limits=None, agent=None, **spec):
    """A grant whose agent is a shell script."""
    template = {
        "limits": {"duration": "10m", "modelBudget": 0.05} | (limits or {}),
        "agent": {"type": "Command", "command": ["sh", "-c", script]} | (agent or {}),
    }
    work = {} if "task" in spec else {"brief": "Look around."}
    return resource("Grant", name, {"city": CITY, "budget": budget, "runTemplate": template} | work | spec)


def task(name="pebbles", **spec):
    metric = {"name": "size", "path": "size", "baseline": 1, "reference": 2}
    subtasks = [{"name": "main", "primary": True, "metrics": [metric]}]
    fixed = {"description": "Sort the pebbles.", "grader": {"command": ["true"]}, "subtasks": subtasks}
    return resource("ResearchTask", name, fixed | spec)


def message(found):
    return condition(found, "Ready")["message"]


def because(reason):
    """For `kube.wait`: the object's latest spec has been seen, and Ready has this reason."""

    def holds(found):
        current = found["status"]["observedGeneration"] == found["metadata"]["generation"]
        return current and condition(found, "Ready")["reason"] == reason

    return holds


def credit(found):
    return {name: micros(amount) for name, amount in found["status"]["credit"].items()}


def agent_pods(kube, run):
    """Oldest first."""
    selector = f"grantry.dev/namespace={kube.namespace},grantry.dev/run={run},grantry.dev/stage=agent"
    return sorted(kube.list("pods", selector, everywhere=True), key=lambda pod: pod["metadata"]["name"])


def home_of(kube, pod):
    return kube.within(pod["metadata"]["namespace"])


def ended_at(pod):
    statuses = pod["status"]["initContainerStatuses"] + pod["status"]["containerStatuses"]
    return max(datetime.fromisoformat(each["state"]["terminated"]["finishedAt"]) for each in statuses)


def lifetime(pod):
    return int((ended_at(pod) - datetime.fromisoformat(pod["status"]["startTime"])).total_seconds())


def in_sandbox(kube, pod, script):
    return home_of(kube, pod).exec(pod["metadata"]["name"], "sh", "-c", script, container="sandbox")


def statement(kube, name=CITY):
    """The city's ledger; the command fails if it does not balance."""
    return grantry(kube, "ledger", name)


def sql(kube, query):
    psql = ["psql", "--username=postgres", "--dbname=grantry", "--host=/tmp", "--no-align", "--tuples-only"]
    return kube.system.exec("grantry-postgresql-0", *psql, "--command", query).strip()


def at_rest(kube, name=CITY):
    """Waits until nothing is reserved, checks the ledger, and returns what was spent, less that on memory.

    Knowledge bases are updated after the work that a test waits for has ended.
    """
    found = kube.wait("city", name, lambda found: found["status"]["credit"]["reserved"] == 0)
    balance = credit(found)
    assert balance["available"] + balance["spent"] == balance["pool"]
    assert "balances to the micro-dollar" in statement(kube, name)
    return balance["spent"] - micros(found["status"].get("memory", {}).get("spent", 0))
