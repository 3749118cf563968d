import csv
import io
import subprocess
import sys
import unicodedata
from contextlib import redirect_stdout
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.cli.amounts import amount
from grantry.cli.output import plain, table_lines, write_csv
from grantry.money.amounts import printed

seeded = settings(derandomize=True, max_examples=100)
AWKWARD = st.text(
    st.one_of(st.sampled_from('=+-@ \t\r\n",;\x1b\x9b\u202e\ud800'), st.characters()), max_size=12
)


@seeded
@given(AWKWARD)
def test_no_text_can_steer_a_terminal_or_leave_its_row(text):
    assert all(each in "\n\t" or unicodedata.category(each) not in ("Cc", "Cs") for each in plain(text))
    assert len("\n".join(table_lines(["A", "B"], [(text, "end")])).splitlines()) == 2


@seeded
@given(AWKWARD)
def test_no_text_is_a_formula_and_numbers_stay_numbers(text):
    with redirect_stdout(io.StringIO()) as output:
        write_csv(["a", "b"], [(text, Decimal("-1.5"))])
    _, (cell, number) = csv.reader(io.StringIO(output.getvalue()))
    assert not cell.lstrip().startswith(tuple("=+-@")) and cell.endswith(plain(text)) and number == "-1.5"


@seeded
@given(st.integers(-(10**15), 10**15))
def test_an_amount_can_be_typed_as_it_is_printed(micro_dollars):
    assert amount(printed(micro_dollars)) == micro_dollars


@pytest.mark.parametrize("ending", ["KeyboardInterrupt", "BrokenPipeError(32, '')"])
def test_help_imports_nothing_heavy_and_interruptions_are_quiet(ending):
    script = f"""
import sys, click
from grantry.cli import main
main.plugin(['--help'], standalone_mode=False)
assert not {{'pydantic', 'kubernetes', 'rich', 'yaml'}} & sys.modules.keys()
def interrupted():
    raise {ending}
main.plugin.get_command = lambda *_: click.Command('status', callback=interrupted)
main.plugin(['status'])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130 if ending == "KeyboardInterrupt" else 1, "")
