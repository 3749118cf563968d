"""The images, each tagged with a hash of its inputs, so that only a change builds it or restarts its pods."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from hack.cluster import buildah, kind, lifecycle, native
from hack.layout import ROOT
from hack.shell import exclusively, step


@dataclass(frozen=True)
class Image:
    containerfile: str
    inputs: tuple[str, ...] = ()
    base: str | None = None
    arguments: dict[str, str] = field(default_factory=dict)
    prepare: Callable[[Path], object] | None = None  # adds to the context what is not in the repository


def _copy_catatonit(context: Path) -> None:
    shutil.copy(str(shutil.which("catatonit", path=native.PATH)), context)


# What Docker would pull from a registry.
STAND_INS = {
    "pause": Image("images/local/pause.Containerfile", prepare=_copy_catatonit),
    "python": Image(
        "images/local/python.Containerfile", (buildah.DEBIAN_PACKAGES,), prepare=buildah.bootstrap_debian
    ),
    "postgres": Image("images/local/postgres.Containerfile", base="python"),
}
OURS = {
    "grantry": Image(
        "images/grantry.Containerfile", ("requirements/server.txt", "operator/grantry"), "python"
    ),
    "grantry-egress": Image(
        "images/grantry.Containerfile",
        ("requirements/egress.txt", "operator/grantry"),
        "python",
        {"EXTRA": "egress"},
    ),
    "grantry-sandbox": Image("images/sandbox.Containerfile", ("requirements/sandbox.txt",), "python"),
    "grantry-rehearsal": Image(
        "images/rehearsal.Containerfile", ("hack/__init__.py", "hack/rehearsal"), "grantry"
    ),
}
# Large, and made of others' programs, so only `make test-agents` builds it.
CODING_AGENTS = {"grantry-agents": Image("images/agents.Containerfile", base="grantry-sandbox")}


def read_inputs(root: Path, paths: tuple[str, ...]) -> dict[str, bytes]:
    """Read once, so that what is built is what was hashed even if a file is saved meanwhile."""
    found = sorted(
        file.relative_to(root) for path in paths for file in (root / path, *(root / path).rglob("*"))
    )
    return {
        str(file): (root / file).read_bytes()
        for file in found
        if (root / file).is_file() and "__pycache__" not in file.parts
    }


def content_tag(files: dict[str, bytes], arguments: dict[str, str]) -> str:
    # The letter keeps YAML from reading the tag as a number.
    return "h" + hashlib.sha256(repr((files, arguments)).encode()).hexdigest()[:12]


def build_flags(arguments: dict[str, str]) -> list[str]:
    """For Docker and buildah alike. pip in the image trusts the certificates that it does outside."""
    flags = [f"--build-arg={key}={value}" for key, value in arguments.items()]
    if bundle := os.environ.get("PIP_CERT") or os.environ.get("SSL_CERT_FILE"):
        flags.append(f"--secret=id=ca,src={bundle}")
    return flags


def provide_one(name: str, image: Image, base: Future[str] | None = None) -> str:
    builder = kind if lifecycle.uses_kind() else buildah
    arguments = image.arguments | ({"BASE": base.result()} if base else {})
    files = read_inputs(ROOT, (image.containerfile, *image.inputs))
    reference = f"localhost/{name}:{content_tag(files, arguments)}"
    if not builder.is_built(reference):
        with step(f"Building {name}"), tempfile.TemporaryDirectory(prefix="grantry-image-") as folder:
            context = Path(folder)
            for path, content in files.items():
                (context / path).parent.mkdir(parents=True, exist_ok=True)
                (context / path).write_bytes(content)
            for file in context.rglob("*"):  # readable by the image's user, whatever the umask
                file.chmod(0o755 if file.is_dir() else 0o644)
            if image.prepare:
                image.prepare(context)
            builder.build(context, image.containerfile, reference, build_flags(arguments))
    builder.load(reference, alias=f"localhost/{name}:local")
    return reference


def provide(extra: dict[str, Image] | None = None) -> dict[str, str]:
    """Build what has changed and load it into the cluster. Returns each image's reference by name."""
    images = ({} if lifecycle.uses_kind() else STAND_INS) | OURS | (extra or {})
    pending: dict[str, Future[str]] = {}
    with exclusively("images"), ThreadPoolExecutor(len(images)) as pool:
        for name, image in images.items():
            pending[name] = pool.submit(provide_one, name, image, pending.get(image.base or ""))
    return {name: future.result() for name, future in pending.items()}
