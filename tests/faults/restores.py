"""The faults that replace the database, by the steps of the admin's guide."""

import json
import time

from tests.faults import checks
from tests.faults.campaign import require
from tests.support.city import CITY, because, credit
from tests.support.cluster import phase

_NEW_IDENTITY = {"metadata": {"ownerReferences": None, "resourceVersion": None, "uid": None}}


def _stop_controller(campaign):
    """A deletion under way would be undone by a restore, or be finished against the wrong database."""

    def none_deleted():
        campaign.look()
        pods = [pod.raw for pod in campaign.pods() if pod.present]
        return all("deletionTimestamp" not in each["metadata"] for each in campaign.objects + pods)

    campaign.kube.eventually(none_deleted, "deletions to end")
    campaign.servers.stop_controller()


def _patched(kube, saved, change, *flags):
    patch = ["--type=merge", "--patch", json.dumps(change), "--output=json"]
    return kube.kubectl("patch", "--filename=-", *patch, *flags, stdin=saved)


def restore_backup(campaign):
    """The backup is of the last moment, so that nothing at all may be missing afterwards."""
    kube, database = campaign.kube, campaign.database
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


def put_older_database(campaign):
    """The city must freeze. Then the admin puts the later database back, and it must go on."""
    kube, database = campaign.kube, campaign.database
    if campaign.random.random() < 0.5:  # so recent that the gateway soon spends the difference again
        take_older_backup(campaign)
    kube.wait("city", CITY, lambda found: credit(found)["spent"] > campaign.backup.spent)
    _stop_controller(campaign)
    (city,), before = campaign.look("City"), campaign.objects
    database.shut_out_servers()
    database.replace_with("older")
    older = database.books(kube.namespace)
    database.let_in_servers()
    campaign.servers.restart_all()

    kube.wait("city", CITY, because("LedgerBehind"), timeout=60)
    kube.eventually(lambda: all(pod.seen_ended or not pod.present for pod in campaign.pods()), "pods to end")
    still_since = time.time()
    kube.apply(bait := campaign.solo())
    kube.wait("grant", bait["metadata"]["name"], "Pending")
    time.sleep(2)
    require(checks.thawed(campaign.evidence(), older, before, still_since))

    campaign.servers.stop_controller()
    database.shut_out_servers()
    campaign.strayed = database.books(kube.namespace).since(older)
    database.put_back()
    campaign.servers.restart_all()
    kube.wait("city", CITY, "Active")
    return f"{credit(city)['spent'] - older.spent} micro-dollars behind"
