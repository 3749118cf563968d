"""Runs `kubectl grantry`: against the cluster, or against a clerk and PostgreSQL on loopback."""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys

import pytest
from aiohttp.test_utils import TestClient, TestServer
from click.testing import CliRunner

from grantry.api.kinds import DEFINED
from grantry.api.settings import Settings
from grantry.clerk.access import SETTINGS
from grantry.clerk.app import ROUTES, create_app
from grantry.cli.main import plugin as root_command
from grantry.protocol.clerk import PASS_HEADER, pass_name
from grantry.store.database import connect
from grantry.store.schema import CLERK_ROLE
from hack.layout import ROOT
from hack.loopback.api_server import CLERK_PROXY, ApiServer, write_kubeconfig

NAMESPACE = "team-a"


def grantry(kube, *arguments, check=True, **options):
    """The checkout's plugin in a process, in `kube`'s namespace. Its stdout or, unchecked, the process."""
    command = [sys.executable, "-m", "grantry.cli", f"--kubeconfig={kube.kubeconfig}", f"-n{kube.namespace}"]
    env = os.environ | {"PYTHONPATH": str(ROOT / "operator")}
    done = subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, text=True, env=env, **options
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done.stdout if check else done


class Objects(ApiServer):
    """To the clerk it is Kube."""

    async def get(self, kind, namespace, name):
        return self.kept[kind.plural].get((namespace, name))

    async def pages(self, kind, namespace=None, labels=""):
        yield {"items": self.listed(kind.plural, namespace, labels)}

    async def delete(self, kind, namespace, name):
        del self.kept[kind.plural][namespace, name]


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
        return await self.client.request(method, CLERK_PROXY + path, headers=headers, **options)


@pytest.fixture
async def plugin(pool, database, tmp_path):
    """The real clerk, under its own role on the test's database. Import it in a conftest.py."""
    objects, own_pool = Objects(), await connect(database.url(CLERK_ROLE))
    clerk = create_app(Settings(), own_pool, objects)
    front = objects.app()
    front.add_subapp(CLERK_PROXY, clerk)
    async with TestClient(TestServer(front)) as client:
        kubeconfig = write_kubeconfig(tmp_path / "plugin-kubeconfig", str(client.make_url("")), NAMESPACE)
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
    return [(route.method, part.sub(lambda found: names[found[1]], route.path)) for route in ROUTES]
