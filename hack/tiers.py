"""Run tiers of tests on the local cluster, and take it down again unless it was up before."""

import argparse
import os
import platform
import subprocess
import sys

from hack.cluster import deploy, lifecycle
from hack.layout import ROOT
from hack.shell import plain_errors, say

# These tests mostly wait for servers and pods, so their files run side by side.
_SIDE_BY_SIDE = [["-m", "not disruptive", "--numprocesses=3", "--dist=loadfile"], ["-m", "disruptive"]]
PASSES = dict.fromkeys(("integration", "e2e"), _SIDE_BY_SIDE)


def pytest(tiers: list[str]) -> bool:
    """Run every tier, even after one has failed."""
    codes = [
        subprocess.call([sys.executable, "-m", "pytest", f"tests/{tier}", *flags], cwd=ROOT)
        for tier in tiers
        for flags in PASSES.get(tier, [[]])
    ]
    return not any(codes)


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
