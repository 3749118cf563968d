import json

import pytest

from grantry.api.network import CityNetwork
from grantry.gateway.search.filtering import ResultFilter
from grantry.gateway.search.services import SERVICES
from tests.support.launches import snapshot, task
from tests.support.search import page, paper

BLOCK = [
    "arxiv.org/abs/2401.01234v2",
    "doi.org/10.1000/withheld",
    "example.org/papers/answer.pdf",
    "example.org/code/answer",
    "semanticscholar.org/paper/A-Hidden-Meth",
    "*Secret*Recipe*",
]


def passes(result, city=None, **network):
    kind = "literature" if "paperId" in result else "web"
    [found] = SERVICES[kind].read(json.dumps({"total": 1, "data": [result], "results": [result]})).found
    work = snapshot(task=task(network=network), network=city or CityNetwork(access="Public"))
    return ResultFilter(work.network, work.task.network).passes(found)


@pytest.mark.parametrize(
    "result",
    [
        paper(1, externalIds={"ArXiv": "2401.01234"}),
        paper(1, externalIds={"DOI": "10.48550/arXiv.2401.01234"}),
        paper(1, externalIds={"DOI": "10.1000/WITHHELD"}),
        paper(1, openAccessPdf={"url": "http://www.example.org/papers/answer.pdf"}),
        paper(1, title="A Hidden Method: for everything"),
        paper(1, title="The secret of the recipe"),
        paper(1, abstract="x " * 2000 + "Code is at https://example.org/code/answer."),
        page(1, url="https://arxiv.org/pdf/2401.01234"),
        page(1, url="https://mirror.example.net/papers/2401.01234v1"),
        page(1, id="https://example.org/code/answer"),
        page(1, text="We explain (example.org/code/answer/README.md) in short"),
        page(1, text="Notes on arXiv:2401.01234."),
    ],
)
def test_withheld_work_is_withheld_under_any_of_its_names(result):
    assert passes(result)
    assert not passes(result, block=BLOCK)
    assert not passes(result, CityNetwork(access="Public", block=BLOCK))


@pytest.mark.parametrize(
    "result",
    [
        paper(1, externalIds={"ArXiv": "2401.01235", "DOI": "10.1000/other"}),
        paper(1, externalIds=None, authors=None, openAccessPdf=None, publicationDate=None, year=None),
        paper(1, abstract="It is no secret that this recipe (example.org/code/other) is 1.5x/2x as fast."),
        page(1, title=None, text=None, publishedDate="unknown"),
    ],
)
def test_its_neighbours_are_not(result):
    assert passes(result, block=BLOCK)


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (paper(1, publicationDate="2024-09-30", year=2024), True),
        (paper(1, publicationDate="2024-10-01", year=2024), False),
        (paper(1, publicationDate=None, year=2023), True),
        (paper(1, publicationDate=None, year=2024), False),  # the service takes it for 1 January
        (paper(1, publicationDate=None, year=None), False),
        (page(1, publishedDate="2024-09-30T23:59:59.000Z"), True),
        (page(1, publishedDate="2024-10-01T00:00:00.000Z"), False),
        (page(1, publishedDate=None), False),
        (page(1, publishedDate="last week"), False),
    ],
)
def test_only_what_is_known_to_be_earlier_passes_the_date(result, shown):
    assert passes(result, searchBefore="2024-10-01") == shown


def test_under_listed_access_a_result_needs_an_allowed_address():
    city = CityNetwork(access="Listed", allow=["arxiv.org"])
    assert passes(paper(1, externalIds={"ArXiv": "2001.00001"}), city)
    assert not passes(paper(1), city)
    assert not passes(page(1, text="See arxiv.org/abs/2001.00001"), city)
