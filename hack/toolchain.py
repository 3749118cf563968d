"""Install what the Makefile needs. The system's python3 runs this, with the standard library only."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from hack.layout import REQUIREMENTS, ROOT, TOOLS, VENV
from hack.shell import HackError, exclusively, plain_errors, run, say, step, succeeds

INSTALLERS = TOOLS / "installers"
UV = INSTALLERS / "bin/uv"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def install_once(folder: Path, inputs: list[Path], title: str, install: Callable[[], object]) -> None:
    """Install unless the folder was made from these inputs, at this path: environments cannot be moved."""
    stamp = folder / ".stamp"
    wanted = hashlib.sha256(b"\0".join([bytes(folder), *map(Path.read_bytes, inputs)])).hexdigest()
    with exclusively(f"install-{folder.name}"):
        if stamp.exists() and stamp.read_text() == wanted:
            return
        stamp.unlink(missing_ok=True)
        with step(f"Installing {title} into {folder.relative_to(ROOT)}"):
            install()
        stamp.write_text(wanted)


def install_debian(packages: list[str]) -> None:
    if not packages:
        return
    names = " ".join(packages)
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        raise HackError(f"Install these system packages as root, then try again: {names}")
    with exclusively("apt"), step(f"Installing on the system, with apt-get: {names}"):
        succeeds("apt-get", "update")  # a broken source matters only if the installation then fails
        options = ["--yes", "--no-install-recommends", "--no-remove", "-o", "DPkg::Lock::Timeout=300"]
        run("apt-get", "install", *options, *packages, env={"DEBIAN_FRONTEND": "noninteractive"})


def install_installers() -> None:
    pins = REQUIREMENTS / "installers.txt"

    def install() -> None:
        install_debian([] if find_spec("ensurepip") else ["python3-venv"])
        run(sys.executable, "-m", "venv", "--clear", INSTALLERS)
        run(INSTALLERS / "bin/python", "-m", "pip", "install", "-r", pins)

    install_once(INSTALLERS, [pins], "uv and py-rattler", install)


def install_conda(group: str) -> None:
    """Install requirements/conda/GROUP.txt into .tools/GROUP."""
    specs = REQUIREMENTS / "conda" / f"{group}.txt"
    command = (INSTALLERS / "bin/python", ROOT / "hack/conda_install.py", specs, TOOLS / group)
    install_once(TOOLS / group, [specs], ", ".join(specs.read_text().split()), lambda: run(*command))


def install_venv() -> None:
    pins = REQUIREMENTS / "dev.txt"

    def install() -> None:
        run(UV, "venv", "--allow-existing", "--python", TOOLS / "base/bin/python", VENV)
        run(UV, "pip", "install", "--python", VENV, "-r", pins, "--editable", ROOT)

    install_once(VENV, [pins, ROOT / "pyproject.toml"], "Grantry and its Python dependencies", install)


def install_apart(name: str, title: str, *options: str) -> Path:
    """Install requirements/NAME.txt into an environment of its own, for what would not go with our pins."""
    home, pins = TOOLS / name, REQUIREMENTS / f"{name}.txt"

    def install() -> None:
        run(UV, "venv", "--clear", "--python", TOOLS / "base/bin/python", home)
        run(UV, "pip", "install", "--python", home, *options, "-r", pins)

    install_once(home, [pins], title, install)
    return home


def main() -> None:
    install_installers()
    install_conda("base")
    install_venv()
    try:
        install_conda("clients")
    except HackError as error:  # some platforms have no builds; what needs no cluster still works there
        say(f"warning: going on without kubectl, helm and wrk. {error}")


if __name__ == "__main__":
    with plain_errors():
        main()
