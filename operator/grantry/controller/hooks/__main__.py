"""Runs one of the chart's hooks."""

import argparse
import asyncio
import sys

from grantry.kube.client import connect


async def _run(arguments: argparse.Namespace) -> str | None:
    """Returns what is wrong. Imports are late, since an installation waits for them."""
    if arguments.hook == "test":
        from grantry.controller.hooks.check import problem

        return await problem(arguments.release, arguments.servers)
    async with connect() as kube:
        if arguments.hook == "setup":
            from grantry.controller.hooks.credentials import make_secrets

            await make_secrets(kube, arguments.namespace, arguments.database, arguments.authority)
        else:
            from grantry.controller.hooks.uninstall import remove_finalizers

            await remove_finalizers(kube)
    return None


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m grantry.controller.hooks", description=__doc__)
    hooks = parser.add_subparsers(dest="hook", required=True)
    setup = hooks.add_parser("setup", help="make the Secrets that do not exist yet")
    setup.add_argument("namespace")
    setup.add_argument("--database", help="the name of PostgreSQL's Service, and of its Secret")
    setup.add_argument("--authority", help="the name of the Secret for the proxy's authority")
    test = hooks.add_parser("test", help="check the servers, the database and the network policies")
    test.add_argument("release")
    test.add_argument("servers", nargs="+")
    hooks.add_parser("uninstall", help="remove Grantry's finalizers")
    sys.exit(asyncio.run(_run(parser.parse_args())))


main()
