import gzip
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from grantry.kube.user import UserClient
from grantry.kube.wire import ApiError


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        """Compressed and in chunks, as the API server sends a long answer."""
        body = gzip.compress(json.dumps(self.headers.items()).encode())
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(body), body) + b"0\r\n\r\n" * (self.path != "/cut"))

    def log_message(self, *_):
        pass


@pytest.fixture
def kubeconfig(tmp_path):
    def write(name, user):
        config = {
            "current-context": name,
            "clusters": [{"name": name, "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name}}],
        }
        (tmp_path / name).write_text(json.dumps(config))
        return str(tmp_path / name)

    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield write
        server.shutdown()


CREDENTIAL = {
    "apiVersion": "client.authentication.k8s.io/v1",
    "kind": "ExecCredential",
    "status": {"token": "run"},
}
PROGRAM = {"apiVersion": CREDENTIAL["apiVersion"], "command": sys.executable}


@pytest.mark.parametrize(
    ("user", "sent"),
    [
        ({"token": "plain"}, [["authorization", "Bearer plain"]]),
        ({"tokenFile": "token"}, [["authorization", "Bearer filed"]]),
        ({"username": "a", "password": "b"}, [["authorization", "Basic YTpi"]]),
        (
            {"exec": PROGRAM | {"args": ["-c", f"print({json.dumps(CREDENTIAL)!r})"]}},
            [["authorization", "Bearer run"]],
        ),
        (
            {"as": "wren", "as-groups": ["a", "b"]},
            [["Impersonate-User", "wren"], ["Impersonate-Group", "a"], ["Impersonate-Group", "b"]],
        ),
    ],
)
def test_each_way_of_signing_in_is_used(kubeconfig, tmp_path, user, sent):
    (tmp_path / "token").write_text("filed\n")
    headers = UserClient(kubeconfig("one", user)).request("GET", "/")
    assert all(each in headers for each in sent), headers


def test_a_login_program_that_fails_is_named(kubeconfig):
    user = {"exec": PROGRAM | {"args": ["-c", "import sys; sys.exit('Your session has expired.')"]}}
    with pytest.raises(ApiError, match="Your session has expired"):
        UserClient(kubeconfig("one", user))


def test_the_first_file_that_names_a_context_decides_as_it_does_for_kubectl(
    kubeconfig, tmp_path, monkeypatch
):
    (tmp_path / "empty").touch()
    files = [str(tmp_path / "empty"), str(tmp_path / "absent"), kubeconfig("one", {}), kubeconfig("two", {})]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(files))
    assert (UserClient().namespace, UserClient(context="two").namespace) == ("one", "two")


@pytest.mark.parametrize("text", ["{", "just words", "[]", "contexts: 3"])
def test_a_broken_file_is_named(tmp_path, text):
    (tmp_path / "config").write_text(text)
    with pytest.raises(ApiError, match="The kubeconfig cannot be used"):
        UserClient(str(tmp_path / "config"))


def test_an_answer_that_breaks_off_is_not_taken_for_whole(kubeconfig):
    with pytest.raises(ApiError, match="did not answer"):
        UserClient(kubeconfig("one", {})).request("GET", "/cut")
