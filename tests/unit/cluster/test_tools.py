import re

import pytest

from hack import tiers, toolchain
from hack.cluster.images import content_tag, read_inputs
from hack.cluster.node.cgroups import delegating_parent
from hack.cluster.uplink import Server
from hack.layout import REQUIREMENTS
from hack.shell import HackError


def test_an_installation_is_repeated_only_after_a_change_or_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(toolchain, "ROOT", tmp_path)
    pins, installed = tmp_path / "pins", []

    def install():
        installed.append(pins.read_text())
        if installed[-1] == "broken":
            raise HackError

    for version in ("1", "1", "2"):
        pins.write_text(version)
        toolchain.install_once(tmp_path, [pins], "it", install)
    pins.write_text("broken")
    with pytest.raises(HackError):
        toolchain.install_once(tmp_path, [pins], "it", install)
    pins.write_text("2")
    toolchain.install_once(tmp_path, [pins], "it", install)
    assert installed == ["1", "2", "broken", "2"]


def test_an_images_tag_follows_its_files_but_not_their_byte_code(tmp_path):
    def tag_after_writing(name, content):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
        return content_tag(read_inputs(tmp_path, ("source",)), {})

    first = tag_after_writing("source/a.py", "1")
    assert tag_after_writing("source/__pycache__/a.pyc", "1") == first
    assert len({first, tag_after_writing("source/a.py", "2"), tag_after_writing("source/b.py", "")}) == 3


def test_on_cgroup_v2_the_node_never_leaves_a_limit_behind(tmp_path):
    own = tmp_path / "slice/scope"
    own.mkdir(parents=True)
    (own / "cgroup.subtree_control").write_text("")
    (own / "memory.max").write_text("max\n")
    (own.parent / "cgroup.subtree_control").write_text("cpu memory pids\n")
    assert delegating_parent(own, tmp_path) == own.parent
    (own / "memory.max").write_text("1073741824\n")
    with pytest.raises(HackError, match="within the limits"):
        delegating_parent(own, tmp_path)


@pytest.mark.parametrize(
    ("url", "server", "loopback"),
    [
        ("https://Models.example.org/v1", Server("models.example.org", 443), False),
        ("http://localhost:8080", Server("localhost", 8080), True),
        ("http://[::1]/v1", Server("::1", 80), True),
    ],
)
def test_the_server_of_an_uplink(url, server, loopback):
    assert (Server.at(url), server.is_loopback) == (server, loopback)


@pytest.mark.parametrize("url", ["", "example.org/v1", "ftp://example.org:21", "http://example.org:port"])
def test_an_uplink_needs_an_http_url(url):
    with pytest.raises(HackError, match="not an http or https URL"):
        Server.at(url)


@pytest.mark.parametrize(
    ("ci", "machine", "passes"), [("true", "x86_64", False), ("true", "aarch64", True), ("", "x86_64", True)]
)
def test_a_tier_that_cannot_run_is_reported(ci, machine, passes, monkeypatch, capsys):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(tiers.platform, "machine", lambda: machine)
    monkeypatch.setattr(tiers.lifecycle, "obstacle", lambda: "no namespaces")
    assert tiers.run_tiers(["e2e"]) == passes
    assert re.search("NOT RUN.*no namespaces", capsys.readouterr().err)


def test_lock_files_name_no_index():
    assert [file.name for file in REQUIREMENTS.rglob("*.txt") if "://" in file.read_text()] == []
