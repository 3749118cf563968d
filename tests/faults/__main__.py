"""Inject faults into a live campaign on the local cluster, and check Grantry's promises after each."""

import argparse
import secrets
import time
from collections import Counter
from random import Random

from hack.cluster import deploy, lifecycle
from hack.shell import HackError, plain_errors, say
from tests.faults.campaign import ViolationError
from tests.faults.rounds import bench_on, decks, play
from tests.support.cluster import Cluster


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")
    parser.add_argument("--faults", type=int, default=100, help="how many must hit; default: 100")
    arguments = parser.parse_args()
    if arguments.faults < 1:
        parser.error("--faults must be at least 1")
    if lifecycle.uses_kind():
        raise HackError("NOT RUN: faults are injected into the native node's processes, and this is kind.")
    say(f"Seed {arguments.seed}.")
    random, cluster, work = Random(arguments.seed), Cluster(), Counter()
    with deploy.running(), bench_on(cluster) as bench:
        began = time.monotonic()
        try:
            for deck in decks(random, arguments.faults):
                work += play(bench, random, deck)
        except ViolationError as error:
            raise HackError(f"{cluster.dump()}\n\nViolated, with seed {arguments.seed}:\n{error}") from None
        say(", ".join(f"{count} {what}" for what, count in work.items()))
        took = time.monotonic() - began
        say(f"{arguments.faults} faults and no violation in {took:.0f} s, with seed {arguments.seed}.")


if __name__ == "__main__":
    with plain_errors():
        main()
