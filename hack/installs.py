"""Installs the plugin as its users do: outside the checkout, in an environment of its own."""

import shutil
import sys
from pathlib import Path

from hack.layout import REQUIREMENTS, ROOT
from hack.shell import run
from hack.toolchain import UV


def _install(requirement: str | Path, environment: Path) -> Path:
    run(UV, "venv", "--quiet", "--python", sys.executable, environment)
    pins = f"--constraints={REQUIREMENTS / 'dev.txt'}"
    run(UV, "pip", "install", "--quiet", "--python", environment, pins, requirement)
    return environment / "bin"


def from_wheel(folder: Path) -> Path:
    """Returns the folder to put on the PATH."""
    run(UV, "build", "--quiet", "--wheel", "--out-dir", folder / "dist", ROOT)
    return _install(next((folder / "dist").glob("*.whl")), folder / "from-wheel")


def from_git(folder: Path) -> Path:
    """From a repository of the checkout as it is now, committed or not."""
    source = folder / "repository"
    shutil.copytree(ROOT / "operator", source / "operator")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-C", str(source), "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Everything"]):
        run(*git, *step)
    return _install(f"git+{source.as_uri()}", folder / "from-git")
