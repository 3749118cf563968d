import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from grantry.api.fields import duration, seconds, size_in_bytes
from grantry.api.kinds import RESOURCES
from grantry.api.work import Limits
from grantry.manifests import names
from hack.schemas import crds

quick = settings(derandomize=True, max_examples=100, deadline=None)
LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
object_names = st.lists(st.sampled_from(["a", "b-c", "x" * 40, "y-" * 20 + "z"]), min_size=1, max_size=6).map(
    ".".join
)


@quick
@given(st.integers(1, 10**8))
def test_a_printed_duration_is_valid_and_reads_back(total):
    assert seconds(Limits(duration=duration(total)).duration) == total


def test_durations_and_sizes_are_read_exactly():
    assert [seconds(each) for each in ("90s", "1h30m", "1.5h", "7d", "0.001m")] == [
        90,
        5400,
        5400,
        604_800,
        1,
    ]
    assert [size_in_bytes(each) for each in ("512Mi", "1.5Gi", "2G")] == [2**29, 3 * 2**29, 2 * 10**9]


@pytest.mark.parametrize("text", ["", "0s", "10", "1w", "-1h", "1h\n", "30m1h"])
def test_a_malformed_duration_is_refused(text):
    with pytest.raises(ValidationError, match="must be a duration"):
        Limits(duration=text)


@quick
@given(object_names)
def test_derived_names_are_legal_and_distinct(name):
    for derived in (names.run_namespace(name, "salt"), names.job_name(name, 10**12, "inspector", 1000)):
        assert len(derived) <= 63 and re.fullmatch(LABEL, derived)
    value = names.fitted(name)
    assert (
        len(value) <= 63
        and re.fullmatch(rf"{LABEL}(\.{LABEL})*", value)
        and value != names.fitted(name + "0")
    )
    assert (
        names.job_name(name, 1, "agent", 0)
        == names.job_name(name, 1, "agent", 0)
        != names.job_name(name, 2, "agent", 0)
    )


@pytest.mark.parametrize("resource", RESOURCES)
def test_every_field_is_described_and_every_input_is_bounded(resource):
    def check(node, path):
        for name, field in node.get("properties", {}).items():
            assert field.get("description"), f"{path}.{name}"
            check(field, f"{path}.{name}")
        if "items" in node:
            check(node["items"], path)
        bound = {"string": "maxLength", "array": "maxItems"}.get(node["type"])
        if bound and path.startswith(".spec") and not {"enum", "format"} & node.keys():
            assert bound in node, path

    check(crds.schema(resource), "")
