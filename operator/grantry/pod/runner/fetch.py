"""Unpacks a paper's code from the gateway. Another agent wrote it, so only plain files are taken."""

from __future__ import annotations

import os
import shutil
import tarfile
import urllib.request
from pathlib import Path, PurePosixPath
from urllib.error import HTTPError

LISTED = 50


def fetch(path: Path, url: str) -> bytes:
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"})
    names = []
    try:
        with urllib.request.urlopen(request) as reply, tarfile.open(fileobj=reply, mode="r|*") as archive:
            for member in archive:
                name = PurePosixPath(member.name)
                if member.isfile() and not name.is_absolute() and ".." not in name.parts:
                    (path / name).parent.mkdir(parents=True, exist_ok=True)
                    content = archive.extractfile(member)
                    assert content
                    with (path / name).open("wb") as file:
                        shutil.copyfileobj(content, file)
                    (path / name).chmod(member.mode & 0o755 | 0o600)
                    names.append(str(name))
    except HTTPError as error:
        raise ValueError(error.read(500).decode(errors="replace")) from None
    except tarfile.TarError as error:
        raise ValueError(f"the archive is unusable: {error}") from None
    shallowest = sorted(names, key=lambda name: (name.count("/"), name))[:LISTED]
    return os.fsencode("\n".join([f"{len(names)} files are in {path}:", *shallowest, ""]))
