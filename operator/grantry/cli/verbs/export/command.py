"""`kubectl grantry export`."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from grantry.api.fields import Model
from grantry.api.grant import Grant
from grantry.api.run import ResearchRun
from grantry.cli.dossier import Dossier
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, note, plain, say, table
from grantry.cli.session import Session
from grantry.cli.unpacking import unpack
from grantry.cli.verbs.export.eval_log import RunLog, write_eval
from grantry.cli.verbs.export.workspaces import whole_workspace
from grantry.protocol.dossier import Background, Progress
from grantry.protocol.library import MAX_KEPT_BYTES
from grantry.protocol.outcomes import Paper
from grantry.protocol.record import Entry
from grantry.protocol.transcript import ModelCall

_LISTED = 10


def _write_lines(path: Path, items: Iterable[Model]) -> None:
    with path.open("x") as file:
        file.writelines(each.model_dump_json(exclude_none=True, ensure_ascii=True) + "\n" for each in items)


def _read_lines[M: Model](path: Path, shape: type[M]) -> Iterator[M]:
    if path.exists():
        with path.open() as file:
            yield from map(shape.model_validate_json, file)


def _markdown(paper: Paper) -> str:
    evidence = "\n".join(f"- {each.claim}: {each.value} (entry {each.command})" for each in paper.evidence)
    parts = [f"# {paper.title}", f"Outcome: {paper.outcome}", paper.abstract, paper.body]
    parts += [evidence and f"## Evidence\n\n{evidence}", "\n".join(f"Cites {each}." for each in paper.cites)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _write_documents(folder: Path, run: ResearchRun, progress: Progress, dossier: Dossier) -> None:
    conclusion, grading = progress.conclusion, progress.grading
    documents = {"run": run, "conclusion": conclusion, "grading": grading, "inspection": progress.inspection}
    for name, document in documents.items():
        if document:
            (folder / f"{name}.json").write_text(json.dumps(document.to_json(), indent=2) + "\n")
    if conclusion and conclusion.paper:
        (folder / "paper.md").write_text(plain(_markdown(conclusion.paper)), encoding="utf-8")
    if grading and grading.log:
        (folder / "grader.log").write_text(plain(grading.log), encoding="utf-8")
    _write_lines(folder / "record.jsonl", dossier.entries(0, progress.entries))
    if progress.calls:
        _write_lines(folder / "transcript.jsonl", dossier.calls(0, progress.calls))
    if progress.refusals:
        _write_lines(folder / "refusals.jsonl", progress.refusals)


def _write_eval(
    folder: Path, run: ResearchRun, task: str, progress: Progress, background: Background
) -> None:
    usage = background.tokens
    log = RunLog(
        run, task, background.prompt, progress.model, usage, progress.conclusion, progress.inspection
    )
    with (folder / f"{run.name}.eval").open("xb") as file:
        entries = _read_lines(folder / "record.jsonl", Entry)
        write_eval(file, log, entries, _read_lines(folder / "transcript.jsonl", ModelCall))


@dataclass
class Export:
    folder: Path
    written: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)
    """Files of the workspace, each with the reason."""
    unlisted: int = 0
    """How many more are missing."""


@contextmanager
def _filling(export: Export) -> Iterator[Path]:
    """Built aside, so that an export that breaks off is not taken for a whole one."""
    folder = export.folder
    made = not folder.exists()
    if not made and any(folder.iterdir()):
        raise PluginError(f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".partial-", dir=folder) as aside:
            yield Path(aside)
            export.written = [each.rename(folder / each.name).name for each in sorted(Path(aside).iterdir())]
    finally:
        if made and not export.written:
            folder.rmdir()


def _say(export: Export, *, whole: bool) -> None:
    say(f"Wrote {export.folder}: {', '.join(export.written)}.")
    if "files" not in export.written:
        say("No files of its workspace have been kept. They are taken when a run is graded.")
    elif export.missing:
        say()
        table(("NOT EXPORTED", "REASON"), list(export.missing.items())[:_LISTED])
        if more := export.unlisted + len(list(export.missing)[_LISTED:]):
            say(f"and {more:,} more")
    else:
        return
    if not whole:
        say("The rest is on the run's volume, until the chart's workspaceRetention. --workspace fetches it.")


@click.command()
@click.argument("run")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), required=False)
@click.option("--workspace", is_flag=True, help="Fetch the run's whole volume, weights and all. Mayors only.")
@click.option("--eval", "as_eval", is_flag=True, help="Also write RUN.eval, a log for Inspect's viewer.")
@with_session()
def command(session: Session, run: str, folder: Path | None, workspace: bool, as_eval: bool) -> None:
    """Save a run's kept files, paper, record, grading and inspection in a new FOLDER. Default: ./RUN.

    An agent wrote the files: read them before you run them. Links are left out, and .git becomes _git.
    """
    found = session.get(ResearchRun, run)
    dossier, export = Dossier(session.clerk, found.name), Export(folder or Path(found.name))
    if not (progress := dossier.progress()):
        raise PluginError(f"{found.reference} has not started. See `kubectl grantry why {found.reference}`.")
    if not progress.ending:
        note(f"{found.reference} is not over, so this is only what it has done so far.")
    background = dossier.background()
    with _filling(export) as draft:
        if workspace:
            with whole_workspace(session, found) as pieces:
                export.missing = unpack(pieces, draft / "files", background.disk)
        elif inventory := background.inventory:
            export.missing = {each.path: each.reason for each in inventory.left_out}
            export.missing |= unpack(dossier.kept_files(), draft / "files", MAX_KEPT_BYTES)
            export.unlisted = inventory.more_left_out
        _write_documents(draft, found, progress, dossier)
        if as_eval:
            grant = session.find(Grant, found.spec.grant)
            _write_eval(draft, found, (grant and grant.spec.task) or found.spec.grant, progress, background)
    if session.json:
        emit(export)
    else:
        _say(export, whole=workspace)
