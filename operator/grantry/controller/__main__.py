"""Runs the controller, or one of its maintenance commands."""

import argparse
import asyncio
import logging
import signal
import sys


async def _with_cluster(command: str | None) -> None:
    from grantry.configuration import load_settings
    from grantry.controller.release import release_all
    from grantry.controller.service import serve
    from grantry.kube.client import connect

    async with connect() as kube:
        await (release_all(kube) if command == "release" else serve(load_settings(), kube))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m grantry.controller", description=__doc__)
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("release", help="remove Grantry's finalizers, after an uninstall")
    ledger = commands.add_parser("ledger", help="print a city's ledger; fails if it does not balance")
    ledger.add_argument("namespace")
    ledger.add_argument("city")
    arguments = parser.parse_args()
    if arguments.command == "ledger":
        # Imported late, so that printing a ledger does not load kopf and the model client.
        from grantry.controller.statement import print_statement

        sys.exit(asyncio.run(print_statement(arguments.namespace, arguments.city)))
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("grantry").setLevel(logging.INFO)
    # PID 1 ignores a signal that has no handler, and kopf sets its own only once the lease is held.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    asyncio.run(_with_cluster(arguments.command))


main()
