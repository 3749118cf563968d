"""Runs `kubectl grantry`: against the cluster, or against a clerk and PostgreSQL on loopback."""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, datetime

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from click.testing import CliRunner

from grantry.api.kinds import DEFINED
from grantry.api.settings import Settings
from grantry.clerk.access import SETTINGS
from grantry.clerk.app import all_routes, create_app
from grantry.cli.main import plugin as root_command
from grantry.protocol.clerk import ADDRESS_ANNOTATION, MAX_UPLOAD, PASS_HEADER, pass_name
from grantry.store.database import connect
from grantry.store.schema import CLERK_ROLE
from hack.layout import ROOT

NAMESPACE = "team-a"
_PROXY = "/api/v1/namespaces/grantry-system/services/grantry-clerk:8080/proxy"


def grantry(kube, *arguments, check=True, **options):
    """The checkout's plugin in a process, in `kube`'s namespace. Its stdout or, unchecked, the process."""
    command = [sys.executable, "-m", "grantry.cli", f"--kubeconfig={kube.kubeconfig}", f"-n{kube.namespace}"]
    env = os.environ | {"PYTHONPATH": str(ROOT / "operator")}
    done = subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, env=env, **options
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done.stdout if check else done


class Objects:
    """Keeps what a test or the plugin puts, with no validation and no controller. To the clerk it is Kube."""

    def __init__(self):
        self.kept = defaultdict(dict)

    def put(self, plural, body, namespace=None):
        usual = {"namespace": namespace, "resourceVersion": "1", "creationTimestamp": str(datetime.now(UTC))}
        metadata = usual | body["metadata"]
        self.kept[plural][metadata["namespace"], metadata["name"]] = found = body | {"metadata": metadata}
        return found

    def listed(self, plural, namespace, labels=""):
        wanted = {tuple(each.split("=")) for each in labels.split(",") if each}
        return [
            found
            for (home, _), found in self.kept[plural].items()
            if namespace in (None, home) and wanted <= found["metadata"].get("labels", {}).items()
        ]

    async def get(self, kind, namespace, name):
        return self.kept[kind.plural].get((namespace, name))

    async def pages(self, kind, namespace=None, labels=""):
        yield {"items": self.listed(kind.plural, namespace, labels)}

    async def delete(self, kind, namespace, name):
        del self.kept[kind.plural][namespace, name]

    async def serve(self, request):
        namespace, plural, name = map(request.match_info.get, ("namespace", "plural", "name"))
        if request.method == "POST" or request.content_type == "application/apply-patch+yaml":
            return web.json_response(self.put(plural, await request.json(), namespace))
        if not name:
            items = self.listed(plural, namespace, request.query.get("labelSelector", ""))
            return web.json_response({"metadata": {}, "items": items})
        if not (found := self.kept[plural].get((namespace, name))):
            return web.json_response({"message": f"{plural} {name} not found"}, status=404)
        if request.method == "PATCH":
            spec = found["spec"] | (await request.json())["spec"]
            found["spec"] = {key: value for key, value in spec.items() if value is not None}
        elif request.method == "DELETE":
            del self.kept[plural][namespace, name]
        return web.json_response(found)


class Plugin:
    """`await plugin("status")` is the verb's stdout, in the namespace team-a."""

    def __init__(self, client, objects, kubeconfig, settings):
        self.client, self.objects, self.kubeconfig, self.settings = client, objects, kubeconfig, settings

    def given(self, *manifests, namespace=NAMESPACE):
        """Resources for the plugin to find, statuses included."""
        plurals = {kind.__name__: kind.plural for kind in DEFINED}
        for each in manifests:
            self.objects.put(plurals.get(each["kind"], f"{each['kind'].lower()}s"), each, namespace)

    def find(self, plural, name, namespace=NAMESPACE):
        return self.objects.kept[plural].get((namespace, name))

    async def attempt(self, *arguments, **options):
        """click's Result, with exit_code, stdout and stderr."""
        words = [f"--kubeconfig={self.kubeconfig}", *map(str, arguments)]
        return await asyncio.to_thread(
            CliRunner().invoke, root_command, words, catch_exceptions=False, **options
        )

    async def __call__(self, *arguments, **options):
        result = await self.attempt(*arguments, **options)
        assert result.exit_code == 0, result.output
        return result.stdout

    async def json(self, *arguments):
        return json.loads(await self(*arguments, "-o", "json"))

    def new_pass(self, namespace=NAMESPACE, uploads=False, **metadata):
        """The header that presents it."""
        secret = secrets.token_urlsafe(32)
        body = {"metadata": {"name": pass_name(secret)} | metadata, "spec": {"uploads": uploads}}
        self.objects.put("passes", body, namespace)
        return {PASS_HEADER: f"{namespace}/{secret}"}

    async def ask(self, path, method="GET", namespace=NAMESPACE, headers=None, **options):
        """The clerk's own response."""
        headers = self.new_pass(namespace, method != "GET") if headers is None else headers
        return await self.client.request(method, _PROXY + path, headers=headers, **options)


@pytest.fixture
async def plugin(pool, database, tmp_path):
    """The real clerk, under its own role on the test's database. Import it in a conftest.py."""
    objects, own_pool = Objects(), await connect(database.url(CLERK_ROLE))
    clerk = create_app(Settings(), own_pool, objects)
    front = web.Application(client_max_size=MAX_UPLOAD)
    front.add_subapp(_PROXY, clerk)

    async def definition(_):
        annotations = {ADDRESS_ANNOTATION: "grantry-system/grantry-clerk"}
        return web.json_response({"metadata": {"annotations": annotations}})

    front.router.add_get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}", definition)
    for root in ("/api/v1", "/apis/grantry.dev/v1alpha1"):
        for path in (
            "/{plural}",
            "/namespaces/{namespace}/{plural}",
            "/namespaces/{namespace}/{plural}/{name}",
        ):
            front.router.add_route("*", root + path, objects.serve)
    async with TestClient(TestServer(front)) as client:
        kubeconfig = tmp_path / "plugin-kubeconfig"
        config = {
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": str(client.make_url(""))}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "namespace": NAMESPACE}}],
        }
        kubeconfig.write_text(json.dumps(config))
        yield Plugin(client, objects, kubeconfig, clerk[SETTINGS])
    own_pool.terminate()


def clerk_requests(**names):
    """The method and path of each of the clerk's routes. A path with a new `{part}` needs a value here."""
    names = {
        "name": names["run"],
        "digest": "0" * 64,
        "lab": "spies",
        "investigator": "wren",
        "number": "1",
    } | names
    part = re.compile(r"\{(\w+)[^/]*\}")
    return [(route.method, part.sub(lambda found: names[found[1]], route.path)) for route in all_routes()]
