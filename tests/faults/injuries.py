"""The faults. Each returns what it hit, or None if it hit nothing."""

import json
import time

from hack.rehearsal import moods
from tests.support.city import CONTROLLER, because
from tests.support.cluster import phase

_MOST_EVICTIONS = 2  # of one run: after three, Grantry gives up on its grader

# A transaction that has changed its call, and waits to open a grant.
_IN_THE_AWARD = """exists (
    select from pg_locks waiting join pg_locks held using (pid)
    where waiting.relation = 'grants'::regclass and not waiting.granted
      and held.relation = 'calls'::regclass and held.mode = 'RowExclusiveLock')"""
_MAKING_GRANTS = """exists (select from grants where not published)
    and exists (select from pg_locks where relation = 'grants'::regclass and not granted)"""
_LOCK = "begin; lock table grants in share mode"


def _soon(probe, seconds=5):
    give_up = time.monotonic() + seconds
    while not (found := probe()) and time.monotonic() < give_up:
        time.sleep(0.1)
    return found or None


def _complaints(campaign, pattern, since, run=None):
    """The runs whose agents soon say this."""

    def heard():
        return {
            pod.run for pod in campaign.pods() if run in (None, pod.run) and pod.said(pattern, after=since)
        }

    return (runs := _soon(heard)) and f"under {', '.join(sorted(runs))}"


def _kill_and_hear(campaign, component, complaint):
    (pod, *_) = campaign.servers.serving(component)
    campaign.at_work()
    since = time.time()
    campaign.servers.kill(pod)
    return _complaints(campaign, complaint, since)


def kill_postgresql(campaign):
    return _kill_and_hear(campaign, "postgresql", "^(model|proxy) 503$")


def kill_proxy(campaign):
    return _kill_and_hear(campaign, "proxy", "^proxy 0$")


def kill_controller(campaign):
    (pod,) = campaign.servers.serving("controller")
    time.sleep(campaign.random.uniform(0, 1))  # it may have only just begun to catch up
    campaign.servers.kill(pod)
    return f"with {sum(each.running for each in campaign.pods())} pods running"


def kill_gateway(campaign):
    """A replica for which the provider is working on an answer."""

    def asking():
        replicas = {pod.raw["status"]["podIP"]: pod for pod in campaign.servers.serving("gateway")}
        bills = campaign.provider.tally().bills
        fresh = (bill for bill in bills if time.time() < bill.at + moods.THINKING_SECONDS / 2)
        return next(((bill, replicas[bill.caller]) for bill in fresh if bill.caller in replicas), None)

    if not (found := _soon(asking)):
        return None
    bill, pod = found
    campaign.servers.kill(pod)
    return f"asking {bill.said[:30]!r}" if time.time() < bill.at + moods.THINKING_SECONDS else None


def kill_in_award(campaign, component, committed):
    """A lock halts the award inside its transaction or, once that is committed, between its Grants."""
    (call, *_) = campaign.held_calls()
    campaign.kube.wait("call", call, because("AwardHeld"))
    campaign.servers.serving("controller")
    (pod,) = campaign.servers.serving(component)
    with campaign.database.session() as execute:

        def until(state):
            return execute(f"do $$ begin while not ({state}) loop perform pg_sleep(0.01); end loop; end $$")

        if not execute(_LOCK):
            return None
        campaign.release(call)
        if not until(_IN_THE_AWARD):
            return None
        if committed and not (execute(f"commit; {_LOCK}") and until(_MAKING_GRANTS)):
            return None
        campaign.servers.kill(pod)
    return call


def restart_api_server(campaign):
    campaign.servers.serving("controller")
    campaign.servers.restart_api_server()
    return "under every watch"


def expire_watches(campaign):
    """The controller sleeps while objects change, and the API server forgets how they did."""
    kube, (pod,) = campaign.kube, campaign.servers.serving("controller")
    labs = "/apis/grantry.dev/v1alpha1/labs"
    with campaign.servers.paused(pod):
        version = json.loads(kube.kubectl("get", "--raw", labs))["metadata"]["resourceVersion"]
        kube.apply(campaign.solo())
        campaign.servers.restart_api_server()  # with it go the changes that it kept for its watches
        answer = kube.attempt("get", "--raw", f"{labs}?watch=1&timeoutSeconds=1&resourceVersion={version}")
    return f"from version {version}" if "too old resource version" in answer.stdout + answer.stderr else None


def delete_behind_the_controller(campaign, kinds):
    kube, (pod,) = campaign.kube, campaign.servers.serving("controller")
    kind = campaign.random.choice(kinds)
    if kind == "Job":
        victim = campaign.random.choice(campaign.at_work())
        kube, name = kube.within(victim.namespace), victim.job
    elif unfinished := [each for each in campaign.look(kind) if phase(each) not in ("Completed", "Settled")]:
        name = campaign.random.choice(unfinished)["metadata"]["name"]
    else:
        return None
    campaign.servers.kill(pod)
    killed = campaign.kube.system.get("lease", CONTROLLER)
    kube.delete(kind, name, wait=False)
    still_down = campaign.kube.system.get("lease", CONTROLLER) == killed
    return f"{kind} {name}" if still_down else None


def evict(campaign):
    """A pod of any stage, working or still starting."""
    live = [
        pod
        for pod in campaign.pods()
        if pod.present and not pod.seen_ended and campaign.evictions[pod.run] < _MOST_EVICTIONS
        if "deletionTimestamp" not in pod.raw["metadata"]
    ]
    if not live:
        return None
    pod = campaign.random.choice(live)
    campaign.evictions[pod.run] += 1
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
    path = f"/api/v1/namespaces/{pod.namespace}/pods/{pod.name}/eviction"
    done = campaign.kube.attempt("create", "--raw", path, "--filename=-", stdin=json.dumps(eviction))
    return None if done.returncode else pod.name


def fill_workspace(campaign):
    """With at most twice the volume's size, should that not be enforced."""
    pod, since = campaign.random.choice(campaign.at_work()), time.time()
    fill = ["sh", "-c", "head -c 32M /dev/zero >> /workspace/ballast"]
    campaign.kube.within(pod.namespace).attempt("exec", pod.name, "--container=sandbox", "--", *fill)
    return _complaints(campaign, "^disk ENOSPC$", since, pod.run)


def delete_namespace(campaign):
    pod = campaign.random.choice(campaign.at_work())
    campaign.homeless.add(pod.run)
    campaign.kube.delete("namespace", pod.namespace, wait=False)
    return pod.run


def upset_provider(campaign, mood):
    def victims(tally):
        return tally.limited if mood == "limit" else sum(bill.mood == mood for bill in tally.bills)

    seconds = campaign.random.uniform(1.5, 3)
    before = victims(campaign.provider.set_mood(mood, seconds))
    return _soon(lambda: victims(campaign.provider.tally()) > before, seconds) and f"for {seconds:.1f} s"
