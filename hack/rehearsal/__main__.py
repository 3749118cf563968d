import argparse

from aiohttp import web

from hack.rehearsal.server import create_app

parser = argparse.ArgumentParser(description="Serve the rehearsal model.")
parser.add_argument("--host", default="0.0.0.0")
parser.add_argument("--port", type=int, default=8000)
arguments = parser.parse_args()
web.run_app(create_app(), **vars(arguments), backlog=4096, access_log=None, shutdown_timeout=1)
