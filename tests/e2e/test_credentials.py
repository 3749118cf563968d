"""What Grantry's own service accounts can do, asked of the real API server by impersonation.

Writes are dry runs, which pass through RBAC and admission like any other.
"""

import json
import uuid

import pytest

from grantry.manifests.names import MANAGED_BY, MANAGER, NAMESPACE_PREFIX
from tests.support.cluster import SYSTEM_NAMESPACE, KubectlError, pod
from tests.support.rendering import render

PARTS = ("controller", "gateway", "proxy", "clerk", "postgresql", "setup", "test", "uninstall")
CONTROLLER = f"{SYSTEM_NAMESPACE}:grantry-controller"
ACCOUNTS = [*(f"{SYSTEM_NAMESPACE}:grantry-{part}" for part in PARTS), f"{NAMESPACE_PREFIX}any:default"]
ENFORCE = "pod-security.kubernetes.io/enforce"
RUN_LABELS = {MANAGED_BY: MANAGER, ENFORCE: "restricted"}
BY_POLICY = "ValidatingAdmissionPolicy"
BY_RBAC = "cannot (create|patch|delete|deletecollection|get|list) resource"


def manifest(kind, name, api="v1", labels=None, **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "labels": labels or {}}, **fields}


def resource(kind, name, **spec):
    return manifest(kind, name, "grantry.dev/v1alpha1", spec=spec)


class Actor:
    def __init__(self, kube, *flags):
        self.kube, self.identity, self.flags = kube, flags, [*flags, "--dry-run=server"]

    def may(self, *request):
        """What RBAC alone says. `kubectl patch` reads first, so its refusal may be about reading."""
        return self.kube.attempt("auth", "can-i", *request, *self.identity).stdout.strip() == "yes"

    def create(self, found):
        return self.kube.kubectl("create", "--filename=-", *self.flags, stdin=json.dumps(found))

    def patch(self, kind, name, changes, *flags):
        self.kube.patch(kind, name, changes, *flags, *self.flags)

    def delete(self, kind, name):
        self.kube.kubectl("delete", kind, name, *self.flags)


@pytest.fixture(scope="module")
def home(cluster):
    """A mayor's namespace. Its call and grant name no city that exists, so they wait and stay editable."""
    with cluster.new_namespace() as name:
        kube = cluster.within(name)
        kube.apply(
            resource("City", "city", pool=1),
            resource("Call", "call", city="absent", budget=1, horizon="1h", brief="Anything."),
            resource("Grant", "grant", city="absent", budget=1, brief="Anything."),
        )
        yield kube


@pytest.fixture(scope="module")
def runs(cluster):
    """A namespace like those that the controller makes."""
    name = f"{NAMESPACE_PREFIX}test-{uuid.uuid4().hex[:8]}"
    cluster.apply(manifest("Namespace", name, labels=RUN_LABELS))
    cluster.within(name).wait("serviceaccount", "default")
    yield cluster.within(name)
    cluster.delete("namespace", name, wait=False)


@pytest.fixture(scope="module")
def widened(cluster):
    """Acts as an account that someone has made cluster-admin, through a group that only these tests use."""
    group = f"widened-{uuid.uuid4().hex[:8]}"
    cluster.kubectl("create", "clusterrolebinding", group, "--clusterrole=cluster-admin", f"--group={group}")
    yield lambda kube, account: Actor(kube, f"--as=system:serviceaccount:{account}", f"--as-group={group}")
    cluster.delete("clusterrolebinding", group)


def installed(kube, account):
    return Actor(kube, f"--as=system:serviceaccount:{account}")


def changes_to_a_city(actor):
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": str(uuid.uuid4())}
    return [
        lambda: actor.create(resource("City", "another", pool=1)),
        lambda: actor.patch("city", "city", {"spec": {"pool": 2}}),
        lambda: actor.patch("city", "city", {"metadata": {"ownerReferences": [owner]}}),
        lambda: actor.delete("city", "city"),
        lambda: actor.delete("namespace", actor.kube.namespace),
        lambda: actor.delete("crd", "cities.grantry.dev"),
        lambda: actor.patch("call", "call", {"spec": {"budget": 2}}),
        lambda: actor.delete("call", "call"),
        lambda: actor.patch("grant", "grant", {"spec": {"budget": 2}}),
    ]


def test_another_account_with_the_same_wide_rights_can_make_each_change(home, widened):
    for change in changes_to_a_city(widened(home, f"{home.namespace}:someone")):
        change()


@pytest.mark.parametrize("account", ACCOUNTS)
def test_no_account_can_touch_a_pool_or_a_budget(home, widened, account):
    assert not any(installed(home, account).may(verb, "cities") for verb in ("patch", "update"))
    for actor, refusal in (
        (installed(home, account), f"{BY_RBAC}|{BY_POLICY}"),
        (widened(home, account), BY_POLICY),
    ):
        for change in changes_to_a_city(actor):
            with pytest.raises(KubectlError, match=refusal):
                change()


def test_the_chart_has_no_account_that_these_tests_miss(cluster):
    accounts = cluster.system.list("serviceaccounts", "app.kubernetes.io/name=grantry")
    assert accounts
    assert {f"{SYSTEM_NAMESPACE}:{account['metadata']['name']}" for account in accounts} <= set(ACCOUNTS)


def test_a_status_write_cannot_carry_a_pool(home, widened):
    flags = ["--subresource=status", "--type=merge", "--output=json", *widened(home, CONTROLLER).flags]
    changes = json.dumps({"spec": {"pool": 2}, "status": {"phase": "Suspended"}})
    city = json.loads(home.kubectl("patch", "city", "city", "--patch", changes, *flags))
    assert (city["spec"]["pool"], city["status"]["phase"]) == (1, "Suspended")


def test_nobody_can_put_a_city_where_the_controller_could_delete_it(runs):
    with pytest.raises(KubectlError, match="A City cannot live"):
        Actor(runs).create(resource("City", "city", pool=1))


def test_the_controller_can_do_its_work_and_read_no_secret(home, runs):
    at_home, in_runs = installed(home, CONTROLLER), installed(runs, CONTROLLER)
    assert at_home.may("patch", "cities", "--subresource=status")
    at_home.patch("grant", "grant", {"metadata": {"finalizers": ["grantry.dev/another"]}})
    at_home.create(resource("Grant", "another", city="absent", budget=1, brief="Anything."))
    at_home.create(manifest("Namespace", f"{NAMESPACE_PREFIX}new", labels=RUN_LABELS))
    at_home.delete("namespace", runs.namespace)
    in_runs.create(manifest("Secret", "tokens"))
    in_runs.create(manifest("Job", "job", "batch/v1", spec={"template": {"spec": pod("job")["spec"]}}))
    with pytest.raises(KubectlError, match=BY_RBAC):
        runs.kubectl("get", "secrets", *in_runs.identity)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("elsewhere", RUN_LABELS),
        (f"{NAMESPACE_PREFIX}new", {}),
        (f"{NAMESPACE_PREFIX}new", {ENFORCE: "restricted"}),
        (f"{NAMESPACE_PREFIX}new", RUN_LABELS | {ENFORCE: "privileged"}),
        (f"{NAMESPACE_PREFIX}new", RUN_LABELS | {f"{ENFORCE}-version": "v1.0"}),
    ],
)
def test_the_controller_makes_only_restricted_namespaces_of_its_own(cluster, name, labels):
    with pytest.raises(KubectlError, match="only namespaces named"):
        installed(cluster, CONTROLLER).create(manifest("Namespace", name, labels=labels))


@pytest.mark.parametrize("account", ACCOUNTS)
def test_workloads_stay_in_the_namespaces_made_for_runs(cluster, home, runs, widened, account):
    job = manifest("Job", "job", "batch/v1", spec={"template": {"spec": pod("job")["spec"]}})
    policy = manifest("NetworkPolicy", "open", "networking.k8s.io/v1", spec={"podSelector": {}})
    admin = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "admin"}
    inside, outside = widened(runs, account), widened(home, account)
    for found in (job, policy, manifest("Secret", "tokens")):
        inside.create(found)
        with pytest.raises(KubectlError, match=BY_POLICY):
            outside.create(found)
    for change in (
        lambda: widened(cluster.system, account).patch(
            "pod", "grantry-postgresql-0", {"metadata": {"labels": {"a": "b"}}}
        ),
        lambda: inside.patch("namespace", runs.namespace, {"metadata": {"labels": {ENFORCE: "privileged"}}}),
        lambda: inside.create(
            manifest("RoleBinding", "admin", "rbac.authorization.k8s.io/v1", roleRef=admin)
        ),
    ):
        with pytest.raises(KubectlError, match=BY_POLICY):
            change()


def test_the_setup_hook_makes_only_its_two_secrets(cluster, widened):
    setup = widened(cluster.system, f"{SYSTEM_NAMESPACE}:grantry-setup")
    with pytest.raises(KubectlError, match="already exists"):  # which comes after admission
        setup.create(manifest("Secret", "grantry-postgresql"))
    for actor, name in ((setup, "another"), (widened(cluster.system, CONTROLLER), "grantry-postgresql")):
        with pytest.raises(KubectlError, match=BY_POLICY):
            actor.create(manifest("Secret", name))


def test_volumes_are_only_the_charts_datasets_read_only(cluster, widened, tmp_path):
    nfs = {"server": "files.test", "path": "/it's"}
    csi = {"driver": "store.test", "volumeHandle": "corpus", "volumeAttributes": {"bucket": "corpus"}}
    sources = {"nfs": nfs, "csi": csi, "hostPath": {"path": "/corpus"}}
    # The policy of a release with datasets, under a name of its own so that the installed one is left alone.
    release = f"test-{uuid.uuid4().hex[:8]}"
    datasets = {kind: {kind: source, "size": "1Gi"} for kind, source in sources.items()}
    objects = render(tmp_path, {"datasets": datasets}, release=release)
    names = [f"{kind}/{release}-datasets" for kind in (BY_POLICY, f"{BY_POLICY}Binding")]
    controller = widened(cluster, f"{SYSTEM_NAMESPACE}:{release}-controller")

    def admitted(**changes):
        claim = {"namespace": f"{NAMESPACE_PREFIX}any", "name": "corpus"}
        spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadOnlyMany"], "claimRef": claim} | changes
        try:
            return bool(controller.create(manifest("PersistentVolume", release, spec=spec)))
        except KubectlError as error:
            assert "Grantry" in str(error)
            return False

    cluster.apply(*(objects[name] for name in names))
    try:
        cluster.eventually(lambda: not admitted(hostPath={"path": "/other"}), "the policy to take effect")
        corpus, read_only = sources["hostPath"], {"readOnly": True}
        assert admitted(hostPath=corpus)
        assert admitted(nfs=nfs | read_only)
        assert admitted(csi=csi | read_only)
        assert not admitted(nfs=nfs)
        assert not admitted(nfs=nfs | read_only | {"path": "/"})
        assert not admitted(csi=csi | read_only | {"volumeAttributes": {"bucket": "other"}})
        assert not admitted(csi=csi | read_only | {"nodePublishSecretRef": {"namespace": "a", "name": "b"}})
        assert not admitted(hostPath=corpus, accessModes=["ReadWriteMany"])
        assert not admitted(hostPath=corpus, persistentVolumeReclaimPolicy="Recycle")
        assert not admitted(hostPath=corpus, claimRef={"namespace": "default", "name": "corpus"})
        assert not admitted(hostPath=corpus, claimRef=None)
    finally:
        cluster.kubectl("delete", *names)

    database = cluster.system.get("pvc", "data-grantry-postgresql-0")["spec"]["volumeName"]
    with pytest.raises(KubectlError, match=BY_POLICY):
        widened(cluster, CONTROLLER).delete("pv", database)


def test_a_mayor_governs_one_namespace_and_writes_no_status(cluster, home):
    for role in ("mayor", "viewer"):
        home.kubectl("create", "rolebinding", role, f"--clusterrole=grantry-{role}", f"--user={role}")
    mayor, viewer = Actor(home, "--as=mayor"), Actor(home, "--as=viewer")
    mayor.patch("city", "city", {"spec": {"pool": 2}})
    assert not any(mayor.may(verb, "cities", "--subresource=status") for verb in ("patch", "update"))
    assert "city" in home.kubectl("get", "grantry", "--as=viewer")
    for change in (
        lambda: Actor(cluster.within("default"), "--as=mayor").create(resource("City", "city", pool=1)),
        lambda: viewer.patch("city", "city", {"spec": {"pool": 2}}),
    ):
        with pytest.raises(KubectlError, match=BY_RBAC):
            change()
    assert "grantry.dev" not in json.dumps(
        [cluster.get("clusterrole", role) for role in ("admin", "edit", "view")]
    )
