"""Build images with no daemon or registry, and hand them to the native node."""

import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

from hack.cluster import native
from hack.cluster.kubectl import Object
from hack.layout import TOOLS
from hack.shell import HackError, exclusively, run

STORAGE = TOOLS / "images/storage"
# Finished images, as one OCI layout with uncompressed layers.
LAYOUT = TOOLS / "images/oci"
DEBIAN_PACKAGES = "images/local/debian-packages.txt"
NAME_ANNOTATION = "org.opencontainers.image.ref.name"


def _buildah(*arguments: str | Path) -> None:
    # Its mounts are made in a namespace of their own, so an interrupted build leaves none behind. Its record
    # of them is as short-lived, and in a folder whose path is short enough for it.
    with tempfile.TemporaryDirectory(prefix="buildah-") as mounts:
        storage = ["--root", str(STORAGE), "--runroot", mounts, "--storage-driver", "overlay"]
        run("unshare", "--mount", "buildah", *storage, *arguments, env={"PATH": native.PATH})


def _ctr(*arguments: str) -> list[str]:
    return native.inside("ctr", "--namespace", "k8s.io", *arguments)


def bootstrap_debian(context: Path) -> None:
    """Write debian.tar: Debian 13 with Python."""
    packages = (context / DEBIAN_PACKAGES).read_text().split()
    options = ["--variant=apt", f"--include={','.join(packages)}", "--dpkgopt=force-unsafe-io"]
    options += ["--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/locale/*"]
    run(
        "unshare",
        "--mount",
        "mmdebstrap",
        *options,
        "trixie",
        context / "debian.tar",
        env={"PATH": native.PATH},
    )


def build(context: Path, containerfile: str, reference: str, arguments: list[str]) -> None:
    options = ["--isolation=chroot", "--layers", "--pull-never", "--file", str(context / containerfile)]
    _buildah("build", *options, "--tag", reference, *arguments, context)
    with exclusively("oci-layout"):
        LAYOUT.mkdir(exist_ok=True)
        _buildah("push", "--disable-compression", reference, f"oci:{LAYOUT}:{reference}")


def _descriptor(reference: str) -> Object | None:
    index = LAYOUT / "index.json"
    with exclusively("oci-layout"):
        listed: list[Object] = json.loads(index.read_text())["manifests"] if index.exists() else []
    return next(
        (entry for entry in listed if entry.get("annotations", {}).get(NAME_ANNOTATION) == reference), None
    )


def is_built(reference: str) -> bool:
    return _descriptor(reference) is not None


def _blob(digest: str) -> str:
    return f"blobs/{digest.replace(':', '/')}"


def load(reference: str, alias: str) -> None:
    """Send the node only the layers that it lacks."""
    descriptor = _descriptor(reference)
    assert descriptor is not None
    manifest = json.loads((LAYOUT / _blob(descriptor["digest"])).read_text())
    with exclusively("image-import"), tempfile.NamedTemporaryFile("w") as index:
        present = run(*_ctr("content", "list", "--quiet")).split()
        parts = {part["digest"] for part in (descriptor, manifest["config"], *manifest["layers"])}
        names = [
            {**descriptor, "annotations": {"io.containerd.image.name": name}} for name in (reference, alias)
        ]
        print(json.dumps({"schemaVersion": 2, "manifests": names}), file=index, flush=True)
        command = _ctr("images", "import", "-")
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as importer,
            tarfile.open(fileobj=importer.stdin, mode="w|", bufsize=2**16) as archive,
        ):
            archive.add(index.name, "index.json")
            for name in ("oci-layout", *map(_blob, parts.difference(present))):
                archive.add(LAYOUT / name, name)
    if importer.returncode:
        raise HackError(f"The node refused the image {reference}.")
