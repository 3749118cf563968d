"""usage: conda_install.py SPECS PREFIX. Runs in the installers' environment, which has py-rattler."""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve  # type: ignore[import-not-found]


async def install_specs(specs: list[str], prefix: str) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False, execute_link_scripts=False)


if __name__ == "__main__":
    asyncio.run(install_specs(Path(sys.argv[1]).read_text().split(), sys.argv[2]))
