"""`kubectl grantry papers`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import get_args

import click

from grantry.api.city import City
from grantry.api.run import PaperStanding
from grantry.cli.options import city_option, shared_options, with_session
from grantry.cli.output import emit, note, one_line, paragraph, say, table
from grantry.cli.session import Session, bare_name
from grantry.cli.unpacking import unpack
from grantry.protocol.library import (
    CITY_CODE_PATH,
    CITY_PAPER_PATH,
    CITY_PAPERS_PATH,
    MAX_KEPT_BYTES,
    MAX_RESULTS,
    Article,
    Listing,
    Shelf,
)


def _path(session: Session, template: str, city: str | None, name: str = "") -> str:
    return template.format(city=session.name(City, city), name=name)


def _listings(session: Session, city: str | None, **fields: str | None) -> Iterator[Listing]:
    """Newest first."""
    path, before = _path(session, CITY_PAPERS_PATH, city), None
    while page := session.clerk.get(path, Shelf, limit=MAX_RESULTS, before=before, **fields).papers:
        yield from page
        before = page[-1].name


def _access(paper: Listing) -> str:
    if not paper.cleared:
        return "Uncleared" if paper.cleared is None else "Rejected"
    return "Published" if paper.published_at else "Unpublished"


def _finding(paper: Listing) -> str:
    return f"{paper.verification} {paper.verifies}" if paper.verification else paper.outcome or "No paper"


def _print_list(session: Session, papers: list[Listing]) -> None:
    if session.json:
        emit(papers)
    elif papers:
        rows = [
            (each.name, each.lab, _access(each), each.standing, _finding(each), each.title) for each in papers
        ]
        table(("NAME", "LAB", "STATE", "STANDING", "FINDING", "TITLE"), rows)
    else:
        note("No papers found.")


def _sections(paper: Article) -> dict[str, list[str]]:
    held = {True: "It held.", False: "It failed.", None: ""}[paper.prediction_held]
    evidence = [
        one_line(f"{each.claim}: {each.value} (entry {each.command}: {(each.printed_by or '?')[:200]})")
        for each in paper.evidence
    ]
    checks = [
        f"{each.verification} by {each.lab} in {each.name}, for the call {each.call}"
        + ("" if _access(each) == "Published" else f" ({_access(each).lower()}, so not counted)")
        + f": {one_line(each.title)}"
        for each in paper.verifications
    ]
    checks += [
        f"The call {name} was opened to settle the dispute. A verdict of its own sets earlier calls' aside."
        for name in paper.settling_calls
    ]
    files = []
    if code := paper.code:
        files = [f"{len(code.files)} kept, {sum(each.size for each in code.files):,} bytes."]
        files += [f"Left out: {one_line(each.path)} ({each.reason})" for each in code.left_out]
        if code.more_left_out:
            files.append(f"Left out: {code.more_left_out:,} more")
    return {
        "Abstract": [paper.abstract],
        "Proposed": [paper.method or ""],
        "Predicted": [paper.prediction or "", held],
        "Paper": [paper.body],
        "The grader measured": [f"{each.subtask} {each.name}: {each.value}" for each in paper.metrics],
        "Evidence": evidence,
        "Verifications": checks,
        "Cites": paper.cites,
        "Cited by": paper.cited_by,
        "Files": files,
    }


def _print_article(paper: Article) -> None:
    say(one_line(paper.title), bold=True)
    facts = {
        "Name": paper.name,
        "By": f"{paper.lab}/{paper.investigator}, in the call {paper.call}"
        if paper.lab
        else "a direct Grant",
        "State": _access(paper),
        "Standing": paper.standing,
        "Finding": _finding(paper),
        "Contributions": ", ".join(paper.contributions) or "none",
    }
    for label, fact in facts.items():
        say(f"{label + ':':15}{fact}")
    for heading, parts in _sections(paper).items():
        if text := "\n".join(filter(None, parts)):
            say(f"\n{heading}", bold=True)
            paragraph(text, indent=2)


@click.group(invoke_without_command=True)
@shared_options
@city_option
@click.pass_context
def command(context: click.Context, city: str | None) -> None:
    """List, search and read the library. With no verb, list it.

    You see every project that has ended. Labs see their own cleared papers and the published ones.
    """
    context.default_map = {verb: {"city": city} for verb in command.commands}
    if not context.invoked_subcommand:
        context.invoke(list_papers, city=city)


@command.command("list")
@city_option
@click.option("--lab", metavar="NAME", help="Only this lab's.")
@click.option("--call", metavar="NAME", help="Only those that this call funded.")
@click.option("--standing", type=click.Choice(get_args(PaperStanding), case_sensitive=False))
@click.option("--limit", type=click.IntRange(0), default=100, show_default=True, help="0 lists them all.")
@with_session()
def list_papers(session: Session, city: str | None, limit: int, **fields: str | None) -> None:
    """List the projects, newest first."""
    found = list(islice(_listings(session, city, **fields), limit + 1 if limit else None))
    _print_list(session, found[: limit or None])
    if 0 < limit < len(found):
        note(f"These are the newest {limit}. `papers list --limit 0` lists them all.")


@command.command()
@click.argument("words", nargs=-1, required=True)
@city_option
@click.option("--limit", type=click.IntRange(1, MAX_RESULTS), default=20, show_default=True)
@with_session()
def search(session: Session, words: tuple[str, ...], city: str | None, limit: int) -> None:
    """Search titles, abstracts, bodies and methods. The best match comes first."""
    path = _path(session, CITY_PAPERS_PATH, city)
    _print_list(session, session.clerk.get(path, Shelf, q=" ".join(words), limit=limit).papers)


@command.command()
@click.argument("name", type=bare_name)
@city_option
@with_session()
def show(session: Session, name: str, city: str | None) -> None:
    """Show a paper with its evidence, verifications and citations."""
    paper = session.clerk.get(_path(session, CITY_PAPER_PATH, city, name), Article)
    if session.json:
        emit(paper)
    else:
        _print_article(paper)


@command.command()
@click.argument("name", type=bare_name)
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@city_option
@with_session()
def code(session: Session, name: str, folder: Path | None, city: str | None) -> None:
    """Unpack a project's kept files into a new folder, named after it by default. An agent wrote them."""
    pieces = session.clerk.stream(_path(session, CITY_CODE_PATH, city, name))
    folder = folder or Path(name)
    skipped = unpack(pieces, folder, MAX_KEPT_BYTES)
    if session.json:
        emit({"folder": folder, "skipped": skipped})
        return
    for path, reason in skipped.items():
        note(one_line(f"Skipped {path}: {reason}"))
    say(f"The files are in {folder}.")
