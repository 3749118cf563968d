"""The real proxy and PostgreSQL, between a client and servers that are all on loopback."""

import base64
import http.client
import socket
import ssl
from types import SimpleNamespace

import pytest

from grantry.store import refusals
from grantry.store.database import connect
from grantry.store.schema import PROXY_ROLE, migrate
from hack.loopback.certificates import Authority
from hack.loopback.egress import BLOCKING, add_sandbox, running_proxy
from hack.loopback.origin import Origin

HOSTS = ["code.test", "www.code.test", "other.test", "hub.test", "kaggle.test", "127.0.0.1"]
SECRET = {"name": "tokens", "key": "token"}


@pytest.fixture(scope="module")
def world(postgres, tmp_path_factory):
    folder, database = tmp_path_factory.mktemp("proxy"), postgres.create_database()
    ours, theirs = Authority("proxy"), Authority("internet")
    (folder / "origin.pem").write_text(theirs.issue(*HOSTS))
    (folder / "tokens").mkdir()
    (folder / "tokens/huggingFace").write_text("\ufeffhf_admin\r\n")
    (folder / "tokens/kaggle").write_text("admin:key")
    (folder / "lookups").touch()
    egress = {
        "privateHosts": [*HOSTS, "impostor.test"],
        "huggingFace": {"hosts": ["hub.test", "impostor.test"], "tokenSecret": SECRET},
        "kaggle": {"hosts": ["kaggle.test"], "tokenSecret": SECRET},
    }
    with (
        Origin(("127.0.0.1", 0), folder / "origin.pem") as secure,
        Origin(("127.0.0.1", 0)) as plain,
        running_proxy(folder, database.url(PROXY_ROLE), egress, authority=ours, trusted=theirs) as proxy,
    ):
        trust = ssl.create_default_context(cadata=ours.certificate + theirs.certificate)
        trust.check_hostname = False
        yield SimpleNamespace(
            folder=folder, database=database, secure=secure, plain=plain, proxy=proxy, trust=trust
        )


@pytest.fixture
async def ledger(world):
    pool = await connect(world.database.url())
    await migrate(pool)
    world.secure.seen.clear()
    world.plain.seen.clear()
    yield pool
    pool.terminate()


class Client:
    """One connection to the proxy, on which each name is the test's to choose."""

    def __init__(self, world, token, address):
        self.world, self.host = world, None
        self.socket = socket.create_connection(("127.0.0.1", world.proxy.port), 20, (address, 0))
        self.credentials = {
            "Proxy-Authorization": f"Basic {base64.b64encode(f'run:{token}'.encode()).decode()}"
        }

    def send(self, method, target, headers, body=b""):
        lines = [f"{method} {target} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
        self.socket.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        answer = http.client.HTTPResponse(self.socket, method=method)
        answer.begin()
        return answer

    def connect(self, host, port=None):
        self.host = host
        return self.send("CONNECT", f"{host}:{port or self.world.secure.server_port}", self.credentials)

    def tunnel(self, host, sni=None):
        assert self.connect(host).status == 200
        self.socket = self.world.trust.wrap_socket(self.socket, server_hostname=sni or host)
        self.issuer = self.socket.getpeercert()["issuer"][0][0][1]
        return self

    def ask(self, target, method="GET", body=b"", **headers):
        answer = self.send(method, target, {"Host": self.host, "Content-Length": len(body)} | headers, body)
        answer.text = answer.read().decode()
        return answer

    def plain(self, host, path, **headers):
        url = f"http://{host}:{self.world.plain.server_port}{path}"
        return self.ask(url, **{"Host": host} | self.credentials | headers)


@pytest.fixture
def sandbox(world, ledger):
    clients = []

    async def start(city=BLOCKING, task=None, scope="sandbox"):
        run, token = await add_sandbox(ledger, city, task, scope)

        def client(address="127.0.0.1"):
            clients.append(Client(world, token, address))
            return clients[-1]

        async def refused():
            return [(refusal.reason, refusal.times) for refusal in await refusals.listed(ledger, run)]

        return SimpleNamespace(id=run, token=token, client=client, refused=refused)

    yield start
    for client in clients:
        client.socket.close()
