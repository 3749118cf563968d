"""Runs the controller."""

import argparse
import gc
import logging
import signal
import sys

import uvloop

from grantry.configuration import allow_many_sockets, load_settings
from grantry.controller.service import serve
from grantry.kube.client import connect


async def _serve() -> None:
    async with connect() as kube:
        await serve(load_settings(), kube)


argparse.ArgumentParser(prog="python -m grantry.controller", description=__doc__).parse_args()
logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
logging.getLogger("grantry").setLevel(logging.INFO)
# PID 1 ignores a signal that has no handler, and kopf sets its own only once the lease is held.
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
allow_many_sockets()
gc.freeze()
gc.set_threshold(20_000)  # by default the collector walks the whole cache again and again as it fills
uvloop.run(_serve())
