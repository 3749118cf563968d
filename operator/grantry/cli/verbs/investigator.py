"""`kubectl grantry investigator`."""

import difflib

import click

from grantry.api.lab import Investigator, Lab
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, money, one_line, say
from grantry.cli.session import Session
from grantry.protocol.memory import MEMORY_PATH, PAGE, Entry, Memory


def _find(session: Session, who: str) -> tuple[Lab, Investigator]:
    lab_name, _, name = who.partition("/")
    if not (lab_name and name):
        raise click.UsageError("Name the investigator as LAB/NAME. `kubectl get labs` lists the labs.")
    lab = session.get(Lab, lab_name)
    people = {each.name: each for each in lab.spec.investigators}
    if name not in people:
        near = difflib.get_close_matches(name.lower(), people, 5, cutoff=0)
        raise PluginError(f"The Lab {lab.name} has no investigator {name}. The nearest: {', '.join(near)}.")
    return lab, people[name]


def _recall(session: Session, path: str, most: int) -> Memory:
    memory = session.clerk.get(path, Memory, limit=min(most, PAGE))
    page = memory.record
    while len(page) == PAGE and (left := most - len(memory.record)):
        page = session.clerk.get(path, Memory, before=page[-1].id, limit=min(left, PAGE)).record
        memory.record += page
    return memory


def _print_entry(entry: Entry) -> None:
    outcome = f": {entry.outcome}" if entry.outcome and entry.kind != "Decline" else ""
    say(f"{entry.at:%Y-%m-%d %H:%M}  {entry.kind}, {entry.subject}{outcome}", indent=2)
    read = f"Read {', '.join(entry.papers)}." if entry.kind == "Notes" else None
    for line in filter(None, (entry.title, entry.detail, read)):
        say(one_line(line), indent=4)
    if entry.text:
        say(entry.text, indent=6, dim=True)
    for review in entry.reviews:
        say(f"{review.judge} {review.score:g}: {one_line(review.rationale)}", indent=4)


@click.command()
@click.argument("who", metavar="LAB/NAME")
@click.option("--entries", type=click.IntRange(1), default=20, help="How many of the newest. Default: 20.")
@with_session()
def command(session: Session, who: str, entries: int) -> None:
    """Show an investigator's reputation, its knowledge base and its dated record."""
    lab, person = _find(session, who)
    standing = next((each for each in lab.status.investigators if each.name == person.name), None)
    path = MEMORY_PATH.format(city=lab.spec.city, lab=lab.name, investigator=person.name)
    memory = _recall(session, path, entries)
    if session.json:
        emit(
            {"lab": lab.name} | person.to_json() | (standing.to_json() if standing else {}) | memory.to_json()
        )
        return
    say(f"{lab.name}/{person.name}: {person.role}, risk tolerance {person.risk_tolerance:g}", bold=True)
    if standing:
        say(f"Reputation {standing.reputation:g}. Credit won: {money(standing.credit_won)}.")
    revised = f", revised {memory.revised_at:%Y-%m-%d %H:%M} UTC" if memory.revised_at else ""
    say(f"\nKnowledge base{revised}", bold=True)
    nothing = "None: an external investigator keeps its own." if person.external else "Nothing yet."
    say(memory.knowledge or nothing, indent=2)
    if memory.problem:
        say(f"The last update failed: {one_line(memory.problem)}")
    say("\nRecord, newest first (UTC)", bold=True)
    for entry in memory.record:
        _print_entry(entry)
    if not memory.record:
        say("Nothing yet.", indent=2)
    elif len(memory.record) == entries:
        say("There may be more: raise --entries.")
