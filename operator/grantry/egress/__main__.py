"""Serves the egress proxy and its health port until SIGTERM."""

import argparse
import asyncio
import logging
from pathlib import Path

from grantry.api.settings import SETTINGS_PATH
from grantry.configuration import load_settings
from grantry.egress.server import serve
from grantry.protocol.doors import HEALTH_PORT, PROXY_PORT


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m grantry.egress", description=__doc__)
    parser.add_argument("--host", default="", help="the address to listen on; default: all")
    parser.add_argument("--port", type=int, default=PROXY_PORT)
    parser.add_argument("--health-port", type=int, default=HEALTH_PORT)
    parser.add_argument(
        "--secrets", type=Path, default=Path(SETTINGS_PATH).parent, help="holds ca/ and tokens/"
    )
    options = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    asyncio.run(serve(load_settings(), options.secrets, options.host, options.port, options.health_port))


if __name__ == "__main__":
    main()
