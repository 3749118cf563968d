import os
from pathlib import Path

import pytest
import yaml

from grantry.api.network import CityNetwork, TaskNetwork
from grantry.network.policy import Policy, Reason
from grantry.network.urls import parse
from tests.support.spellings import example_of, spellings

FILES = sorted(Path(os.environ["RESEARCHGYM"]).glob("tasks/test/*/blocked_urls.yaml"))
LISTS = [found["urls"] + found["patterns"] for found in map(yaml.safe_load, map(Path.read_bytes, FILES))]
ENTRIES = [entry for entries in LISTS for entry in entries]


def refusal(entries, url):
    return Policy(CityNetwork(access="Public"), TaskNetwork(block=entries)).refusal(parse(url))


def test_the_checkout_has_the_five_lists():
    assert (len(LISTS), len(ENTRIES)) == (5, 160)


@pytest.mark.parametrize("entry", ENTRIES)
def test_each_entry_alone_blocks_every_spelling(entry):
    for how, url in spellings(example_of(entry)).items():
        assert refusal([entry], url) == Reason.BLOCKED, how


@pytest.mark.parametrize("entry", ENTRIES)
def test_a_url_one_letter_away_stays_open(entry):
    url = example_of(entry)
    last = max(at for at, letter in enumerate(url.removesuffix(".html")) if letter.isalnum())
    for how, neighbour in spellings(f"{url[:last]}_{url[last + 1 :]}").items():
        assert refusal([entry], neighbour) is None, how


@pytest.mark.parametrize(
    "url",
    [
        "arxiv.org/abs/1706.03762",
        "export.arxiv.org/api/query?search_query=continual+learning",
        "github.com/pytorch/pytorch",
        "openreview.net/forum?id=YicbFdNTTy",
        "huggingface.co/papers/2106.09685",
        "aclanthology.org/2025.acl-long.475/",
        "paperswithcode.com/search?q=tokenization",
        "pytorch.github.io/",
    ],
)
def test_the_rest_of_each_host_stays_open_under_all_the_lists(url):
    for how, spelling in spellings(url).items():
        assert refusal(ENTRIES, spelling) is None, how
