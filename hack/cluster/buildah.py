"""Build images with no daemon or registry, and hand them to the native node."""

import hashlib
import io
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path
from urllib.parse import quote

from hack.cluster import native
from hack.layout import TOOLS
from hack.shell import HackError, exclusively, run

STORAGE = TOOLS / "images/storage"
# Finished images: layers and configurations by digest, manifests by reference.
BLOBS = TOOLS / "images/blobs"
DEBIAN_PACKAGES = "images/local/debian-packages.txt"


def _privately(*command: str | Path) -> None:
    """Run with mounts of its own, so that an interrupted build leaves none behind."""
    run("unshare", "--mount", *command, env={"PATH": native.PATH})


def _buildah(*arguments: str | Path) -> None:
    with tempfile.TemporaryDirectory(prefix="buildah-") as record_of_mounts:
        storage = ["--root", str(STORAGE), "--runroot", record_of_mounts, "--storage-driver=overlay"]
        _privately("buildah", *storage, *arguments)


def _ctr(*arguments: str) -> list[str]:
    return native.inside("ctr", "--namespace", "k8s.io", *arguments)


def _manifest(reference: str) -> Path:
    return BLOBS / quote(reference, safe="")


def bootstrap_debian(context: Path) -> None:
    """Write debian.tar, a small Debian 13."""
    packages = (context / DEBIAN_PACKAGES).read_text().split()
    dpkg = ["force-unsafe-io", "path-exclude=/usr/share/doc/*", "path-exclude=/usr/share/locale/*"]
    options = ["--variant=apt", f"--include={','.join(packages)}", *(f"--dpkgopt={each}" for each in dpkg)]
    _privately("mmdebstrap", *options, "trixie", context / "debian.tar")


def build(context: Path, containerfile: str, reference: str, arguments: list[str]) -> None:
    options = ["--isolation=chroot", "--layers", "--pull-never", "--file", str(context / containerfile)]
    _buildah("build", *options, "--tag", reference, *arguments, context)
    BLOBS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=BLOBS) as folder:
        _buildah("push", "--disable-compression", "--format=oci", reference, f"dir:{folder}")
        for blob in Path(folder).glob("[0-9a-f]*"):
            if not (BLOBS / blob.name).exists():
                blob.rename(BLOBS / blob.name)
        Path(folder, "manifest.json").rename(_manifest(reference))


def is_built(reference: str) -> bool:
    return _manifest(reference).exists()


def _write_archive(archive: tarfile.TarFile, manifest: bytes, names: list[str], present: set[str]) -> None:
    """An OCI archive of one image, without the blobs whose digests are present."""
    parsed, digest = json.loads(manifest), hashlib.sha256(manifest).hexdigest()
    descriptor = {"mediaType": parsed["mediaType"], "digest": f"sha256:{digest}", "size": len(manifest)}
    named = [descriptor | {"annotations": {"io.containerd.image.name": name}} for name in names]
    for path, content in {
        "oci-layout": b'{"imageLayoutVersion": "1.0.0"}',
        "index.json": json.dumps({"schemaVersion": 2, "manifests": named}).encode(),
        f"blobs/sha256/{digest}": manifest,
    }.items():
        entry = tarfile.TarInfo(path)
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    for missing in {part["digest"] for part in (parsed["config"], *parsed["layers"])} - present:
        name = missing.removeprefix("sha256:")
        archive.add(BLOBS / name, f"blobs/sha256/{name}")


def load(reference: str, alias: str) -> None:
    """Send the node only the layers that it lacks."""
    with exclusively("image-import"):
        present = set(run(*_ctr("content", "list", "--quiet")).split())
        command = _ctr("images", "import", "-")
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as importer,
            tarfile.open(fileobj=importer.stdin, mode="w|", bufsize=2**16) as archive,
        ):
            _write_archive(archive, _manifest(reference).read_bytes(), [reference, alias], present)
    if importer.returncode:
        raise HackError(f"The node refused the image {reference}.")
