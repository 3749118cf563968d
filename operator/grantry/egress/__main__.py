import argparse
import asyncio
import logging
import os
from pathlib import Path

from grantry.api.settings import SETTINGS_PATH, Settings
from grantry.egress.server import serve
from grantry.protocol.doors import HEALTH_PORT, PROXY_PORT

parser = argparse.ArgumentParser(prog="python -m grantry.egress", description="Grantry's egress proxy.")
parser.add_argument("--host", default="", help="the address to listen on; default: all")
parser.add_argument("--port", type=int, default=PROXY_PORT)
parser.add_argument("--health-port", type=int, default=HEALTH_PORT)
arguments = parser.parse_args()

logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
path = Path(os.environ.get("GRANTRY_SETTINGS", SETTINGS_PATH))
settings = Settings.model_validate_json(path.read_bytes())
asyncio.run(serve(settings, path.parent, arguments.host, arguments.port, arguments.health_port))
