import contextlib
import posixpath
import re
from urllib.parse import unquote

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from grantry.api.network import CityNetwork
from grantry.network.policy import Policy, Reason
from grantry.network.urls import MalformedUrlError, parse
from tests.support.spellings import example_of, spellings

quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)

# Each shape of rule that benchmarks' lists use, with a neighbour that must stay open.
WITHHELD = {
    "preprints.example/abs/2401.01234": "preprints.example/abs/2401.01235",
    "preprints.example/html/2401.01234v2": "preprints.example/html/2401.01234v1",
    "reviews.example/forum?id=Ab3XyZ": "reviews.example/forum?id=Ab3XyQ",
    "code.example/Some-Lab/Answer": "code.example/Some-Lab/Question",
    "proceedings.example/2025.long.47/": "proceedings.example/2025.long.471/",
    "author.pages.example/": "other.pages.example/",
    "index.example/search?q=author:Some+One": "index.example/search?q=author:Some+Other",
    "index.example/paper/A-Title-Cut-Sh": "index.example/paper/A-Title-Cut-Long",
    "*Quiet*gradient*descent*": "mirror.example/gradient-descent-quiet",
    "*2401.01234*": "mirror.example/2401x01234",
    "*code.example/Some-Lab*": "code.example/Other-Lab",
    "*archive.example*Some-Lab/Answer*": "archive.example/web/2024/code.example/Some-Lab/Question",
}


def blocking(*rules):
    return Policy(CityNetwork(access="Public", block=list(rules)))


def allowing(*rules):
    return Policy(CityNetwork(access="Listed", allow=list(rules)))


@pytest.mark.parametrize(("rule", "neighbour"), WITHHELD.items())
def test_a_rule_blocks_every_spelling_of_its_url_and_none_of_the_neighbour(rule, neighbour):
    policy = blocking(rule)
    for how, url in spellings(example_of(rule)).items():
        assert policy.refusal(parse(url)) == Reason.BLOCKED, how
    for how, url in spellings(neighbour).items():
        assert policy.refusal(parse(url)) is None, how


@pytest.mark.parametrize(
    ("rule", "url", "blocked"),
    [
        ("a.example/title-cut-sh", "a.example/title-cut-short/1", True),
        ("a.example/x", "export.a.example/x", True),
        ("a.example", "a.example.org/", False),
        ("a.example", "aa.example/", False),
        ("a.example/x", "b.example/a.example/x", False),
        ("HTTPS://WWW.A.example:443//x/./%79", "a.example/x/y", True),
        ("a.example/x/y", "a.example/x;v=1/y", True),
        ("a.example/x/y", "a.example/x\\y", True),
        ("a.example/x", "a.example/x/../y", True),  # a server may route before it resolves
        ("a.example/*/secret", "a.example/v1/files/secret.txt", True),
        ("a.example/*/secret", "b.example/v1/secret", False),
        ("a.example/f?id=1&v=2", "a.example/f/?v=2&x&id=1", True),
        ("a.example/f?id=1&v=2", "a.example/f?id=1", False),
        ("a.example/s?q=a+b", "a.example/s?q=a%20b", True),
        ("*.a.example", "www.a.example/", True),
        ("*.a.example:8080/x", "b.a.example/x", True),
        ("*https://www.a.example/x*", "a.example/x", True),
        ("*a.example/x*", "archive.example/web/1/https://a.example//x", True),
        ("*secret*", "a.example/?q=%53ecret", True),
        ("xn--bcher-kva.example/x", "https://bücher.example/x", True),
    ],
)
def test_block_rules(rule, url, blocked):
    assert (blocking(rule).refusal(parse(url)) == Reason.BLOCKED) == blocked


@pytest.mark.parametrize(
    ("rule", "url", "allowed"),
    [
        ("a.example", "https://www.a.example:8443/any?thing", True),
        ("a.example", "sub.a.example/", False),
        ("a.example", "a.example.evil.example/", False),
        ("a.example", "https://a.example@evil.example/", False),
        ("a.example/lab", "a.example/lab", True),
        ("a.example/lab/", "a.example/lab/x?y", True),
        ("a.example/lab/repo", "a.example/lab/repo.git/info/refs", True),
        ("a.example/lab", "a.example/laboratory", False),
        ("a.example/lab*", "a.example/laboratory", True),
        ("a.example/lab", "a.example/lab/../other", False),
        ("a.example/lab", "a.example/other/../lab", False),
        ("a.example/lab", "a.example/?/lab", False),
        ("a.example/*/docs", "a.example/x?/docs/", False),
        ("a.example/f?id=1", "a.example/f?id=1&page=2", True),
        ("a.example/f?id=1", "a.example/f?id=12", False),
        ("*.a.example", "cdn.eu.a.example/x", True),
        ("*.a.example", "www.a.example/x", True),
        ("*.a.example", "evil.example/x.a.example/", False),
        ("*.a.example", "x.a.example.evil.example/", False),
        ("*", "any.example/thing", True),
    ],
)
def test_allow_rules(rule, url, allowed):
    assert allowing(rule).refusal(parse(url)) == (None if allowed else Reason.NOT_LISTED)


@pytest.mark.parametrize(
    "url",
    [
        "a.example/x%2fy/../z",
        "a.example/x//../z",
        "a.example/x/%2e%2e/z",
        "a.example/x/..;/z",
        "a.example/%" + "25" * 20,
        "a.example/" + "x" * 20_000,
        "https://2130706433/",
        "https://0x7f.1/",
        "https://010.0.0.1/",
        "https://a..example/",
        "https://[::/",
        "",
    ],
    ids=lambda url: url[:30],
)
def test_a_url_that_could_be_read_in_several_ways_is_malformed_and_counts_as_blocked(url):
    with pytest.raises(MalformedUrlError):
        parse(url)
    assert blocking().blocks(url)


@pytest.mark.parametrize(
    "rule",
    [
        "",
        "a.example/x y",
        "a.example/x\n",
        "a.example/#x",
        "a.example/ü",
        "a.example/50%",
        "secret",
        "/path",
        "ftp://a.example",
        "https://",
        "user@a.example",
        "a..example",
        "^a\\.example$",
        "a.example:port",
    ],
)
def test_a_malformed_rule_is_refused(rule):
    with pytest.raises(ValidationError, match="must"):
        CityNetwork(block=[rule])


def test_a_rule_that_is_encoded_without_end_is_refused():
    with pytest.raises(ValidationError, match="must"):
        CityNetwork(block=["a.example/%" + "25" * 20])


def test_titles_are_matched_by_the_globs():
    policy = blocking("*quiet-gradient*descent*", "a.example/loud")
    assert policy.blocks_title("On Quiet  Gradient Descent")
    assert not policy.blocks_title("On Loud Gradient Descent")


def test_many_stars_do_not_backtrack():
    assert not blocking("*a" * 250 + "b").blocks("x.example/" + "a" * 16_000)


def _as_servers_read(path):
    def climb(text):
        kept = []
        for segment in text.split("/")[1:]:
            kept = kept[:-1] if segment == ".." else kept if segment == "." else [*kept, segment]
        return "/" + "/".join(kept)

    def merge(text):
        return re.sub("/+", "/", text)

    return {
        merge(unquote(climb(path))),
        merge(climb(unquote(path))),
        posixpath.normpath(merge(unquote(path))),
        merge(unquote(climb(merge(path)))),
        posixpath.normpath(merge(unquote(re.sub(";[^/]*", "", path)))),
    }


@settings(quick, max_examples=600)
@given(
    st.lists(st.sampled_from(["in", "%69n", "x", "", ".", "..", "%2e%2e", "%2f", "x%2fx", "..;"]), max_size=5)
)
def test_no_order_of_decoding_and_climbing_gets_round_a_rule(segments):
    path = "/" + "/".join(segments)
    inside = {(read + "/").startswith("/in/") for read in _as_servers_read(path)}
    if True in inside:
        assert blocking("a.example/in/").blocks(f"a.example{path}")
    if False in inside:
        with contextlib.suppress(MalformedUrlError):
            assert allowing("a.example/in").refusal(parse(f"a.example{path}"))


@quick
@given(st.from_regex(r"(https://)?(www\.)?(\*|a\.b|a\*)[a-c*/.?&=:%25+;\\]{0,12}", fullmatch=True), st.text())
def test_any_accepted_rule_can_be_applied_to_any_text(rule, text):
    try:
        network = CityNetwork(access="Listed", allow=[rule], block=[rule])
    except ValidationError:
        assume(False)
    assert Policy(network).blocks(text) in (True, False)
