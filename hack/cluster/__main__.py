"""Manage the local cluster."""

import argparse
import signal

from hack.cluster import deploy, images, lifecycle
from hack.cluster.uplink import uplink
from hack.shell import plain_errors, say

HOW_TO_REACH = (
    "The cluster is up. Reach it with:\n  KUBECONFIG=.cluster/kubeconfig .cluster/bin/kubectl get pods -A"
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hack.cluster", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    up = commands.add_parser("up", help="start it, then install the rehearsal model and the chart")
    up.add_argument("--no-wait", action="store_true", help="do not wait for the chart's pods")
    commands.add_parser("down", help="remove it")
    commands.add_parser("start", help="start it with nothing installed")
    commands.add_parser("images", help="start it, then build and load the images")
    commands.add_parser("uplink", help="let its pods reach one server, until interrupted").add_argument("url")
    arguments = parser.parse_args()
    match arguments.command:
        case "up":
            deploy.up(wait=not arguments.no_wait)
            say(HOW_TO_REACH)
        case "down":
            lifecycle.stop()
        case "start":
            lifecycle.start()
            say(HOW_TO_REACH)
        case "images":
            lifecycle.start()
            print(*images.provide().values(), sep="\n")
        case "uplink":
            with uplink(arguments.url) as url:
                say(f"Pods reach it at {url} until you press Ctrl-C.")
                signal.pause()


if __name__ == "__main__":
    with plain_errors():
        main()
