"""The parsers of text: any input gives a usable value, or the one error that callers expect."""

import contextlib
import math

import click
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from grantry.api.fields import Duration, Size, seconds, size_in_bytes
from grantry.api.network import CityNetwork
from grantry.cli.amounts import amount
from grantry.inspector.steps import Reducer
from grantry.inspector.transcript import _command
from grantry.network.policy import Policy
from grantry.network.urls import MalformedUrlError, links_in, parse
from grantry.protocol.outcomes import Evidence, Paper
from grantry.protocol.record import ToolCall
from grantry.scoring import prose, provenance
from grantry.scoring.leaks import Withheld
from tests.support import launches
from tests.support.fuzzing import fuzzed, json_of, made_of
from tests.support.records import case, ran, record

URLS = made_of(
    *(
        "https://",
        "www.",
        "a.example",
        "b",
        ".",
        "/",
        "//",
        "..",
        "%",
        "%2e",
        "%2F",
        "%25",
        "%00",
        "%ff",
        "?",
        "&",
    ),
    *(
        "=",
        "#",
        ";",
        ":",
        ":443",
        "@",
        "[",
        "]",
        "::1",
        "0x7f",
        "1",
        "\\",
        " ",
        "\n",
        "\0",
        "ß",
        "。",
        "*",
        "xn--",
    ),
    most=10,
)
FIGURES = made_of(
    *(
        "0",
        "1",
        "9",
        "913",
        "000",
        "9" * 45,
        ".",
        ",",
        "-",
        "e",
        "e-",
        "e999",
        "e-999",
        "%",
        " ",
        "\n",
        "`",
        "٣",
    ),
    *("accuracy ", "\x1b[0m", "# ", "arXiv:"),
)
SCRIPTS = made_of(
    *("sh -c ", "echo ", "cp ", "python3 ", "a.py", "/datasets/x", "results.json", " ", "\n", "'", '"', "\\"),
    *(
        "<<",
        "EOF",
        ">",
        ">&2",
        "|",
        "&",
        ";",
        "(",
        ")",
        "$(",
        "#",
        "x=",
        "accuracy=0.913",
        "1e999",
        "\0",
        "/",
        "",
    ),
)
DURATION, SIZE = TypeAdapter(Duration), TypeAdapter(Size)


@fuzzed
@given(URLS, URLS)
def test_a_url_is_read_or_malformed_and_what_is_blocked_is_never_allowed(rule, text):
    rules = [f"a.example/{rule}", rule]
    for each in rules:
        with contextlib.suppress(ValidationError, MalformedUrlError):
            network = CityNetwork(access="Listed", allow=[each], block=[each])
            for url in (text, f"a.example/{text}", *links_in(text), each):
                assert Policy(network).refusal(parse(url)), url


@fuzzed
@given(
    made_of("0", "1", "99", "9999", ".", "001", *"dhms", "Mi", "G", "Ti", "-", " ", "\n", "٣", "e9", most=5)
)
def test_a_duration_a_size_or_an_amount_that_is_accepted_fits_the_ledger(text):
    with contextlib.suppress(ValidationError):
        assert 0 < seconds(DURATION.validate_python(text)) < 2**31
    with contextlib.suppress(ValidationError):
        assert 0 < size_in_bytes(SIZE.validate_python(text)) < 2**63
    with contextlib.suppress(click.BadParameter):
        assert abs(amount(text)) < 2**63


@fuzzed
@given(FIGURES, FIGURES, st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_is_backed_by_a_program_that_prints_it_and_never_by_an_echo(before, after, value):
    evidence = [Evidence(claim="c", value=value, command=1)]

    def faults(command):
        shown = ran(command, f"{before} \n{value!r}\n {after}")
        return provenance.unsupported(evidence, [provenance.trace(1, shown, [value])])

    assert not faults("./train")
    assert provenance.unsupported(
        evidence, [provenance.trace(1, ran(f"echo {value!r}", repr(value)), [value])]
    )
    paper = Paper(title="t", abstract=f"a {before}", body=after, outcome="Positive", evidence=evidence)
    assert all(not math.isnan(float(each.replace(",", ""))) for each in prose.unbacked(paper, before))
    assert len(prose.redacted(paper).body) <= len(after)


@fuzzed
@given(st.lists(SCRIPTS, max_size=3), json_of("command", "cmd", "path", "content", "input", "a.py", "ls"))
def test_the_inspector_reads_any_command(scripts, arguments):
    call = ToolCall(id="1", name="shell", arguments=TypeAdapter(object).dump_json(arguments).decode())
    commands = [*(ran(each, each, added=[each, "results.json"]) for each in scripts), _command(call, "")]
    reducer = Reducer(case(claims=[(0.913, 1)]))
    assert all(reducer.step(entry).trace for entry in record(*commands))


@fuzzed
@given(FIGURES, URLS)
def test_a_leak_is_found_whatever_stands_around_it(figures, url):
    task = launches.task(network={"block": ["a.example/secret", "*secret*method*"]})
    found = Withheld(task).leaks(f"{figures}{url} see a.example/secret {url}{figures}", prose=True)
    assert "names a blocked address: a.example/secret" in found
