"""A task as a folder: task.yaml, starter/ and grader/."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from grantry.api.fields import Model, Name
from grantry.api.task import Files, ResearchTask, TaskSpec
from grantry.cli.documents import read_yaml, write_yaml
from grantry.cli.errors import PluginError
from grantry.cli.session import Session, manifest
from grantry.cli.verbs.task.archives import Listing, list_files, pack
from grantry.protocol.bundles import BUNDLE_PATH, Held
from grantry.protocol.json import Json
from grantry.protocol.validation import describe
from grantry.scoring.leaks import Withheld
from grantry.scoring.results import bad_paths

MANIFEST, STARTER, GRADER = "task.yaml", "starter", "grader"
MAX_SCANNED_BYTES = 8 * 2**20  # of each file
_PROSE = (".md", ".rst", ".tex")


class _Metadata(Model):
    name: Name
    namespace: str | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None


class _Manifest(Model):
    api_version: Literal["grantry.dev/v1alpha1"]
    kind: Literal["ResearchTask"]
    metadata: _Metadata
    spec: TaskSpec


@dataclass(frozen=True)
class TaskFolder:
    path: Path
    metadata: _Metadata
    spec: TaskSpec
    starter: Listing | None
    grader: Listing | None


def write_manifest(folder: Path, comment: str, spec: Json) -> None:
    write_yaml(folder / MANIFEST, comment, [manifest(ResearchTask, {"name": folder.name}, spec)])


def _listing(folder: Path, part: str, files: Files | None) -> Listing | None:
    if not (folder / part).is_dir():
        if files and not (files.config_map or files.bundle or files.path):
            raise PluginError(f"{folder} has no {part}/, and its {MANIFEST} names no other source for it.")
        return None
    if files and files.path:
        raise PluginError(f"{folder} has both {part}/ and a path in an image for it. Keep one.")
    return list_files(
        folder / part, files.exclude if files else [], folder / STARTER if part == GRADER else None
    )


def read_folder(path: Path) -> TaskFolder:
    if not (file := path / MANIFEST).is_file():
        raise PluginError(f"{path} has no {MANIFEST}. For a ResearchGym task, use `task import`.")
    for entry in path.iterdir():
        if entry.name.lower() in (STARTER, GRADER) and not (path / entry.name.lower()).is_dir():
            raise PluginError(f"{entry} must be a folder named {entry.name.lower()}.")
    try:
        task = _Manifest.model_validate(read_yaml(file), extra="forbid")
    except ValidationError as error:
        raise PluginError(f"{file} is not a valid ResearchTask: {describe(error)}") from None
    spec = task.spec
    if problems := bad_paths(spec.subtasks):
        raise PluginError(f"{file}: {'; '.join(problems)}")
    starter, grader = _listing(path, STARTER, spec.files), _listing(path, GRADER, spec.grader.files)
    return TaskFolder(path, task.metadata, spec, starter, grader)


def _upload(session: Session, listing: Listing) -> Files:
    archive = pack(listing)
    digest = hashlib.sha256(archive).hexdigest()
    if not session.clerk.get(path := BUNDLE_PATH.format(digest=digest), Held).held:
        session.clerk.put(path, archive)
    return Files(bundle=digest)


def uploaded(session: Session, task: TaskFolder) -> TaskSpec:
    """The spec, with the folders as bundles that the namespace now holds."""
    if task.metadata.namespace not in (None, session.namespace):
        raise PluginError(
            f"{task.path / MANIFEST} is for another namespace. Give -n {task.metadata.namespace}."
        )
    spec = task.spec.model_copy(deep=True)
    if task.starter is not None:
        spec.files = _upload(session, task.starter)
    if task.grader is not None:
        spec.grader.files = _upload(session, task.grader)
    return spec


def push(session: Session, task: TaskFolder) -> str:
    """Says what came of it, in kubectl's words."""
    spec, before = uploaded(session, task), session.find(ResearchTask, task.metadata.name)
    after = session.apply(ResearchTask, task.metadata.to_json(), spec)
    if not before:
        return "created"
    return "unchanged" if ResearchTask.model_validate(after).spec == before.spec else "configured"


def _digest(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()


def leaks(task: TaskFolder) -> Iterator[str]:
    """Sentences about withheld material in what an agent is shown."""
    withheld, spec = Withheld(task.spec), task.spec
    for field, text in (("description", spec.description), ("selfGrade", spec.self_grade or "")):
        yield from (f"The {field} {leak}" for leak in withheld.leaks(text, prose=True))
    shared = set((task.starter or {}).values())
    hidden = {
        _digest(real): name
        for name, real in (task.grader or {}).items()
        if real not in shared and real.is_file() and real.stat().st_size
    }
    for name, real in (task.starter or {}).items():
        if not real.is_file():
            continue
        if hidden and (twin := hidden.get(_digest(real))):
            yield f"{STARTER}/{name} is the same as {GRADER}/{twin}. To share it, link to it."
        with real.open("rb") as file:
            content = file.read(MAX_SCANNED_BYTES)
        if b"\0" not in content:
            found = withheld.leaks(content.decode(errors="replace"), prose=name.lower().endswith(_PROSE))
            yield from (f"{STARTER}/{name} {leak}" for leak in found)
