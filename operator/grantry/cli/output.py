"""All that the plugin prints goes through here, so that text from users and models stays text."""

import csv
import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import click
import pydantic_core
from rich.cells import cell_len, set_cell_size

from grantry.money.amounts import micros, printed

# Controls but for tab and newline, the marks that reorder or break lines, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_FIGURE = re.compile(r"-?\$?[0-9][0-9,.]*%?|-|")
_COLOURS = {
    "green": "Active Funded Completed Settled PASS Confirmed ok",
    "yellow": "Pending Suspended NEEDS_REVIEW Disputed warning",
    "red": "Overcommitted Failed SUSPICIOUS Refuted failed",
}
_COLOUR_OF = {word: colour for colour, words in _COLOURS.items() for word in words.split()}

UNDEFINED = "A dash is undefined: too few numbers, or all alike."


def plain(text: str) -> str:
    """Spells out whatever a terminal would obey."""
    if text.isprintable():  # as most is, and this is far quicker to find out
        return text
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(plain(text).split())


def money(dollars: float | None) -> str:
    return "-" if dollars is None else printed(micros(dollars))


def figure(value: float | None, form: str = ".2f") -> str:
    return "-" if value is None else format(value, form)


def _styled(text: str, **style: Any) -> str:
    return click.style(text, **style) if any(style.values()) and not os.environ.get("NO_COLOR") else text


def block(text: str, *, indent: int = 0, **style: Any) -> str:
    """`style` is click's: `bold`, `dim`, `fg`. Indented text cannot pass for a heading of ours."""
    margin = " " * indent
    return _styled("\n".join([line and margin + line for line in plain(text).split("\n")]), **style)


def say(text: str = "", **layout: Any) -> None:
    click.echo(block(text, **layout))


def note(text: str) -> None:
    """On stderr, for what is not part of the result."""
    click.echo(plain(text), err=True)


def paragraph(text: str, *, indent: int = 0, **style: Any) -> None:
    """Prose, wrapped to the terminal."""
    width = max(min(shutil.get_terminal_size((110, 24)).columns, 110) - indent, 20)
    lines = (textwrap.fill(line, width, break_on_hyphens=False) for line in plain(text).split("\n"))
    say("\n".join(lines), indent=indent, **style)


def emit(value: Any, *, indent: int | None = 2) -> None:
    """Models, dataclasses, and lists and dictionaries of them, as JSON in ASCII."""
    click.echo(json.dumps(pydantic_core.to_jsonable_python(value, by_alias=True), indent=indent))


def _cell(value: object) -> str:
    return "-" if value is None else plain(str(value)).replace("\n", " ").replace("\t", " ")


def table_lines(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """As kubectl's. Figures are set right, and on a terminal the last column is cut to fit."""
    cells = [list(headers), *([_cell(value) for value in row] for row in rows)]
    columns = list(zip(*cells, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    figures = [all(map(_FIGURE.fullmatch, column[1:])) for column in columns]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - sum(widths[:-1]) - 2 * len(widths)
        widths[-1] = min(widths[-1], max(room, 24))
    for number, row in enumerate(cells):
        parts = []
        for text, width, is_figure in zip(row, widths, figures, strict=True):
            if cell_len(text) > width:
                text = set_cell_size(text, width - 1) + "…"
            gap = " " * (width - cell_len(text))
            text = _styled(text, fg=_COLOUR_OF.get(text), bold=number == 0 or None)
            parts.append(gap + text if is_figure else text + gap)
        yield "  ".join(parts).rstrip()


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    click.echo("\n".join(table_lines(headers, rows)))


def _inert(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = plain(value)
    return f"'{text}" if _FORMULA.match(text) else text


def write_csv(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Row by row. Text that a spreadsheet would take for a formula gets an apostrophe; numbers do not."""
    # Quoted, since some spreadsheets also split cells at semicolons and tabs.
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_STRINGS, lineterminator="\n")
    remaining = iter(rows)
    first = list(islice(remaining, 1))  # so that a refusal leaves no half-written file
    writer.writerows([_inert(value) for value in row] for row in chain([headers], first, remaining))
