"""The faults that replace the database, by the steps of the admin's guide."""

import json
import re
import time

from grantry.manifests.names import CALL
from hack.cluster import chart
from tests.faults import checks
from tests.faults.campaign import require
from tests.faults.evidence import Loss, seconds
from tests.support.city import CITY, because, credit, message
from tests.support.cluster import condition, phase

_NEW_IDENTITY = {"metadata": {"ownerReferences": None, "resourceVersion": None, "uid": None}}


def _await_deletions(campaign):
    """A deletion under way would be undone by a restore, or be finished against the wrong database."""

    def none_deleted():
        campaign.look()
        pods = [pod.raw for pod in campaign.pods() if pod.present]
        return all("deletionTimestamp" not in each["metadata"] for each in campaign.objects + pods)

    campaign.kube.eventually(none_deleted, "deletions to end")


def _stop_controller(campaign):
    _await_deletions(campaign)
    campaign.servers.stop_controller()


def _patched(kube, saved, change, *flags):
    patch = ["--type=merge", "--patch", json.dumps(change), "--output=json"]
    return kube.kubectl("patch", "--filename=-", *patch, *flags, stdin=saved)


def restore_backup(campaign):
    """The backup is of the last moment, so that nothing at all may be missing afterwards."""
    kube, database = campaign.kube, campaign.database
    for call in campaign.held_calls():  # restored while still Open, it would wait 5 minutes for its Labs
        kube.wait("call", call, "Reviewing")
    _stop_controller(campaign)
    saved = kube.kubectl("get", "grantry", "--output=json")
    database.shut_out_servers()
    database.dump("last")

    _patched(kube, saved, {"metadata": {"finalizers": None}})
    kube.kubectl("delete", "--filename=-", "--ignore-not-found", "--wait=false", stdin=saved)
    database.replace_with("last")
    database.keep_replacement()
    database.let_in_servers()
    kube.kubectl("create", "--filename=-", stdin=_patched(kube, saved, _NEW_IDENTITY, "--local"))

    uids = {each["metadata"]["uid"] for each in json.loads(saved)["items"]}
    campaign.look()
    anew = [each for each in campaign.objects if each["metadata"]["uid"] not in uids and not phase(each)]
    campaign.servers.restart_all()
    campaign.servers.serving("controller")
    return f"{len(anew)} objects" if len(anew) == len(uids) else None


def take_older_backup(campaign):
    campaign.database.dump("older")
    campaign.backup = campaign.database.books(campaign.kube.namespace)


def _freeze(campaign):
    """Puts the older dump in. The city must freeze. Returns the dump's books, and what they lack."""
    kube, database = campaign.kube, campaign.database
    kube.wait("city", CITY, lambda found: credit(found)["spent"] > campaign.backup.spent)
    _stop_controller(campaign)
    (city,), before = campaign.look("City"), campaign.objects
    database.shut_out_servers()
    later = database.books(kube.namespace)
    database.replace_with("older")
    older = database.books(kube.namespace)
    database.let_in_servers()
    campaign.servers.restart_all()

    kube.wait("city", CITY, because("LedgerBehind"), timeout=60)
    kube.eventually(lambda: all(pod.let_go for pod in campaign.pods()), "pods to end")
    still_since = time.time()
    kube.apply(bait := campaign.solo())
    kube.wait("grant", bait["metadata"]["name"], "Pending")
    time.sleep(2)
    require(checks.thawed(campaign.evidence(), older, before, still_since))
    return older, Loss(
        books=later.since(older),
        amount=credit(city)["spent"] - older.spent,
        counted_at=seconds(city["status"]["countedAt"]),
        frozen_at=still_since,
        grants={account.name for account in later.accounts if account.kind == "grant"},
    )


def older_database_replaced(campaign):
    """The admin puts the later database back, and everything must go on."""
    kube, database = campaign.kube, campaign.database
    if campaign.random.random() < 0.5:  # so recent that it has the tokens of agents that are still at work
        take_older_backup(campaign)
    older, loss = _freeze(campaign)
    campaign.servers.stop_controller()
    database.shut_out_servers()
    campaign.strayed = database.books(kube.namespace).since(older)
    database.put_back()
    campaign.servers.restart_all()
    kube.wait("city", CITY, "Active")
    return f"{loss.amount} micro-dollars behind"


def _move_on(campaign):
    """So that a backup lacks an award, a direct grant with its pod, and the bill of a pod that it has."""
    kube, (call, *_) = campaign.kube, campaign.held_calls()
    pod = campaign.random.choice(campaign.at_work())
    kube.within(pod.namespace).delete("pod", pod.name, wait=False)
    campaign.release(call)
    kube.apply(grant := campaign.solo())
    kube.wait("call", call, lambda found: "awardedAt" in found["status"])
    kube.wait(
        "researchrun", f"{grant['metadata']['name']}-0", lambda found: found["status"]["spent"]["model"]
    )


def _delete_lost(campaign):
    """As the mayor is told to, with the calls and grants that the ledger lacks."""
    lost = {each.name for each in campaign.loss.books.accounts if each.kind == "grant"}
    grants = [each["metadata"] for each in campaign.look("Grant") if each["metadata"]["name"] in lost]
    stalled = (each for each in campaign.living("Call") if condition(each, "Stalled").get("status") == "True")
    calls = {each["metadata"]["name"] for each in stalled} | {
        each.get("labels", {}).get(CALL) for each in grants
    }
    names = [f"grant/{each['name']}" for each in grants] + [f"call/{each}" for each in calls if each]
    campaign.kube.kubectl("delete", *names, "--ignore-not-found", "--wait=false")


def older_database_acknowledged(campaign):
    """The admin keeps it, with the figure that the City gives."""
    kube = campaign.kube
    _await_deletions(campaign)
    take_older_backup(campaign)
    _move_on(campaign)
    campaign.books, campaign.loss = _freeze(campaign)
    campaign.database.keep_replacement()
    (figure,) = re.findall(r" to (\d+\.\d{6})", message(kube.get("city", CITY)))
    with chart.overridden({"acknowledgedSpending": {f"{kube.namespace}/{CITY}": float(figure)}}):
        kube.wait("city", CITY, "Active")
    _delete_lost(campaign)
    return f"${figure} behind"
