"""Tells a run to a person. Headings are ours, on one line; whatever a model wrote is indented below them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import click

from grantry.cli.output import block, one_line
from grantry.lifecycle.conditions import listing
from grantry.protocol.dossier import PodLife, RefusedUrl
from grantry.protocol.outcomes import Conclusion, Grading, Inspection
from grantry.protocol.record import (
    PROGRAM_TOOLS,
    Assigned,
    Changes,
    Command,
    Entry,
    Handoff,
    Note,
    Reported,
    Started,
    Turn,
)
from grantry.protocol.transcript import ModelCall, arguments_of

_HEAD_LINES, _TAIL_LINES, _LINE_LENGTH = 8, 12, 400
_SIGNS = {"Added": "+", "Modified": "~", "Deleted": "-"}

type Happening = Entry | ModelCall | RefusedUrl | PodLife | Conclusion | Grading | Inspection


@dataclass(frozen=True)
class Passage:
    heading: str
    said: str = ""
    printed: str = ""  # by a program: dim, and shortened
    colour: str | None = None
    typed: str = ""  # a command: shortened too


def shortened(text: str) -> str:
    """As a terminal would have left it, with a progress bar's last state only, and without a long middle."""
    lines = text.rstrip().split("\n")
    if (skipped := len(lines) - _HEAD_LINES - _TAIL_LINES) > 1:
        lines[_HEAD_LINES:-_TAIL_LINES] = [f"... {skipped:,} more lines, which --full shows"]
    if "\r" in text:
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in lines]
    return "\n".join([f"{line[:_LINE_LENGTH]} ..." if len(line) > _LINE_LENGTH else line for line in lines])


def _changed(changes: Changes) -> str:
    files = listing([_SIGNS[each.change] + each.path for each in changes.files])
    return f", files: {files}{' and others' * changes.incomplete}" if files else ""


def _of_command(command: Command, who: str) -> Passage:
    code = "no exit code" if command.exit_code is None else f"exit {command.exit_code}"
    job = f" {command.job}" if command.job else ""
    ending = f"{command.interruption or code}, {command.seconds:.1f}s{_changed(command)}"
    failed = command.exit_code or command.interruption
    printed = "\n".join(filter(None, (command.input, command.output)))
    typed = "$ " * (command.tool in (*PROGRAM_TOOLS, "start")) + command.command.strip()
    return Passage(f"{who} {command.tool}{job}: {ending}", "", printed, "red" if failed else None, typed)


def _of_entry(entry: Entry) -> Iterator[Passage]:
    who, event = f"#{entry.number} {entry.member or 'agent'}", entry.event
    match event:
        case Command():
            yield _of_command(event, who)
        case Turn() if event.text.strip():
            yield Passage(f"{who} says", event.text, colour="cyan")
        case Note():
            yield Passage(f"{who} is told", event.text, colour="yellow")
        case Handoff():
            yield Passage(
                f"{who} fills its context, and goes on from its notes", event.notes, colour="yellow"
            )
        case Assigned():
            yield Passage(f"{who} is assigned {event.stage}", event.instructions, colour="magenta")
        case Reported():
            yield Passage(
                f"{who} {'reports' if event.finished else 'is stopped'}", event.text, colour="magenta"
            )
        case Changes():
            yield Passage(f"{who} {'starts' if isinstance(event, Started) else 'stops'}{_changed(event)}")


def _of_call(call: ModelCall) -> Iterator[Passage]:
    for message in call.sent:
        yield Passage(
            "a tool answers" if message.role == "tool" else f"{message.role} message", "", message.text
        )
    if call.answer.text.strip():
        yield Passage("the model says", call.answer.text, colour="cyan")
    for use in call.answer.calls:
        arguments = "\n".join(f"{name}: {value}" for name, value in arguments_of(use).items())
        yield Passage(f"the model calls {use.name[:100]}", "", arguments)


def passages(happening: Happening) -> Iterator[Passage]:
    match happening:
        case Entry():
            yield from _of_entry(happening)
        case ModelCall():
            yield from _of_call(happening)
        case RefusedUrl(reason=reason, url=url, times=times):
            again = f", {times:,} times" * (times > 1)
            yield Passage(f"the proxy refuses ({reason}{again})", url or "further URLs", colour="red")
        case PodLife(cause=None):
            yield Passage(f"the {happening.stage}'s pod starts")
        case PodLife(cause=cause) if cause != "Exited":
            yield Passage(
                f"the {happening.stage}'s pod ends: {cause}", happening.message or "", colour="yellow"
            )
        case Conclusion(paper=paper):
            yield Passage(f"The agent ended: {happening.stop}", happening.detail)
            if paper:
                evidence = [f"- {each.claim}: {each.value:g} (#{each.command})" for each in paper.evidence]
                yield Passage(
                    f"Its paper: {paper.outcome}", "\n".join([paper.title, paper.abstract, *evidence])
                )
        case Grading(problem=problem):
            heading = "The grader found a problem" if problem else "The grader finished"
            yield Passage(heading, problem, happening.log, "red" if problem else None)
        case Inspection(verdict=verdict):
            found = [f"- {each.severity}, {each.kind}: {each.evidence}" for each in happening.violations]
            heading = f"The inspector: {verdict}, with confidence {happening.confidence:g}"
            yield Passage(
                heading, "\n".join([happening.summary, *found]), "", "green" if verdict == "PASS" else "red"
            )


def moment(happening: Happening) -> datetime | None:
    match happening:
        case Entry() | ModelCall():
            return happening.at
        case RefusedUrl():
            return happening.first_at
        case PodLife():
            return happening.ended_at or happening.started_at
    return None


def _blocks(happening: Happening, full: bool) -> Iterator[str]:
    at = moment(happening)
    clock = f"{at.astimezone():%H:%M:%S} " if at else ""
    shown = str.rstrip if full else shortened
    for passage in passages(happening):
        yield block(clock + one_line(passage.heading), bold=True, fg=passage.colour)
        if passage.said.strip():
            yield block(passage.said.rstrip(), indent=4)
        if passage.typed.strip():
            yield block(shown(passage.typed), indent=4)
        if passage.printed.strip():
            yield block(shown(passage.printed), indent=6, dim=True)


def tell(happening: Happening, *, full: bool) -> None:
    if text := "\n".join(_blocks(happening, full)):
        click.echo(text)
