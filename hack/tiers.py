"""Run tiers of tests on the local cluster, and take it down again unless it was up before."""

import argparse
import os
import platform
import subprocess
import sys
from tempfile import TemporaryFile

from hack.cluster import deploy, lifecycle
from hack.layout import ROOT
from hack.shell import plain_errors, say

# These tests mostly wait for servers and pods, so their files run side by side.
_SIDE_BY_SIDE = ["--numprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]
_PASSES = {
    tier: [["-m", "not disruptive", *_SIDE_BY_SIDE], ["-m", "disruptive"]] for tier in ("integration", "e2e")
}


def _command(tiers: list[str], *flags: str) -> list[str]:
    return [sys.executable, "-m", "pytest", *(f"tests/{tier}" for tier in tiers), *flags]


def _passes(tiers: list[str], *flags: str) -> bool:
    return not subprocess.call(_command(tiers, *flags), cwd=ROOT)


def _both_tiers() -> bool:
    """The disruptive tests leave the CPU mostly idle, so those that need no cluster run beside them."""
    tiers = ["e2e", "integration"]
    shared = _passes(tiers, "-m", "cluster and not disruptive", *_SIDE_BY_SIDE)
    with TemporaryFile("w+") as log:
        command = _command(tiers, "-m", "not cluster and not disruptive")
        with subprocess.Popen(command, cwd=ROOT, stdout=log, stderr=log) as beside:
            alone = _passes(tiers, "-m", "disruptive")
        log.seek(0)
        print(log.read(), flush=True)
    return shared and alone and not beside.returncode


def pytest(tiers: list[str]) -> bool:
    """Run every pass, even after one has failed."""
    if sorted(tiers) == ["e2e", "integration"]:
        return _both_tiers()
    passed = [_passes([tier], *flags) for tier in tiers for flags in _PASSES.get(tier, [[]])]
    return all(passed)


def without_cluster(tiers: list[str], reason: str) -> bool:
    passed = pytest([tier for tier in tiers if tier != "e2e"])
    rule = "!" * 100
    say(f"{rule}\nNOT RUN: the end-to-end tests, and all others that need a cluster: {reason}.\n{rule}")
    required = bool(os.environ.get("CI")) and platform.machine() == "x86_64"
    if required:
        say("On x86-64 in CI that is a failure.")
    return passed and not required


def run_tiers(tiers: list[str]) -> bool:
    if reason := lifecycle.obstacle():
        return without_cluster(tiers, reason)
    with deploy.running():
        return pytest(tiers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiers", nargs="+", choices=["integration", "e2e", "agents"])
    with plain_errors():
        sys.exit(not run_tiers(parser.parse_args().tiers))
