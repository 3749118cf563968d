"""Seeded fuzzing. FUZZ=50 tries fifty times as many inputs as the unit tier does."""

import os
from itertools import pairwise

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

fuzzed = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50 * int(os.environ.get("FUZZ", "1")),
    suppress_health_check=list(HealthCheck),
)


def made_of(*pieces, most=20):
    """Text or bytes from a format's own words, which reach further into a parser than noise does."""
    return st.lists(st.sampled_from(pieces), max_size=most).map(pieces[0][:0].join)


def json_of(*words):
    """Any JSON whose keys and strings are these."""
    word = st.sampled_from(words)
    leaves = word | st.sampled_from([None, True, 0, -1, 7, 0.5, 2**70, ""])
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(word, inner, max_size=4),
        max_leaves=8,
    )


@st.composite
def damaged(draw, whole):
    """The bytes, with a few runs replaced, added or cut."""
    data = bytearray(whole)
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(data)))
        data[start : start + draw(st.sampled_from([0, 1, 4, len(data)]))] = draw(st.binary(max_size=3))
    return bytes(data)


def split(data, cuts):
    """As a network might deliver it."""
    edges = sorted({0, len(data), *(cut % (len(data) + 1) for cut in cuts)})
    return [data[start:end] for start, end in pairwise(edges)]


CUTS = st.lists(st.integers(0, 10_000), max_size=6)
