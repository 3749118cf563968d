import json
from collections import Counter
from statistics import mean

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.cli.main import plugin
from grantry.cli.verbs.init import population

MIX = {"Maverick": 30, "Follower": 50, "Skeptic": 20}


def init(folder, *words):
    return CliRunner().invoke(plugin, ["init", str(folder), *words], catch_exceptions=False)


def test_hundreds_of_investigators_all_differ_and_every_lab_has_the_mix():
    labs = population.labs("harbour", 1200, 48, MIX, seed=1)
    people = [person for lab in labs.values() for person in lab["investigators"]]
    assert Counter(each["role"] for each in people) == {"Maverick": 360, "Follower": 600, "Skeptic": 240}
    assert len({each["name"] for each in people}) == len({each["approach"] for each in people}) == 1200
    risk = {role: mean(each["riskTolerance"] for each in people if each["role"] == role) for role in MIX}
    assert risk["Maverick"] > risk["Skeptic"] > risk["Follower"]
    assert {sum(each["role"] == "Skeptic" for each in lab["investigators"]) for lab in labs.values()} == {5}
    assert len(json.dumps(population.labs("harbour", 500, 1, MIX, 1))) < 200 * 2**10


@settings(derandomize=True, max_examples=60)
@given(st.integers(1, 50_000), st.lists(st.integers(0, 1000), min_size=3, max_size=3).filter(any))
def test_the_roles_add_up_and_each_is_within_one_of_its_share(total, weights):
    counts = population.apportion(total, dict(zip(MIX, weights, strict=True)))
    assert sum(counts.values()) == total
    assert all(abs(n - total * w / sum(weights)) < 1 for n, w in zip(counts.values(), weights, strict=True))


def test_a_seed_decides_the_files_and_text_stays_text(tmp_path):
    brief = "yes: [no] # 'é'\n---\n"
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        init(
            tmp_path / name, "--seed", seed, "--brief", brief, "--mix", "Skeptics=1, maverick:1", "-n", "lab"
        )
    a, b, c = ((tmp_path / name / "labs.yaml").read_text() for name in "abc")
    assert a == b != c and "Follower" not in a
    call = yaml.safe_load((tmp_path / "a/call.yaml").read_text("utf-8"))
    assert (call["spec"]["brief"], call["metadata"]["namespace"]) == (brief, "lab")


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "call.yaml").write_text("mine")
    assert "call.yaml" in init(tmp_path).stderr
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    "words",
    [
        "--mix=poet=1",
        "--mix=skeptic=0",
        "--labs=7",
        "--investigators=501 --labs=1",
        "--budget=51",
        "--call=A_b",
    ],
)
def test_a_bad_request_writes_nothing(tmp_path, words):
    assert init(tmp_path / "new", *words.split()).exit_code
    assert not any(tmp_path.iterdir())
