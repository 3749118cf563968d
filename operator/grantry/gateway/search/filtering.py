"""Which search results a run or an investigator may see. No I/O."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from grantry.api.network import CityNetwork, TaskNetwork
from grantry.gateway.search.services import Found
from grantry.network.policy import Policy, Reason
from grantry.network.urls import MalformedUrlError, links_in, parse
from grantry.protocol.search import Hit

_ARXIV_ID = re.compile(r"(?<![0-9])[0-9]{2}(?:0[1-9]|1[0-2])\.[0-9]{4,5}(?![0-9])")
_VERSIONS = ("", *(f"v{number}" for number in range(1, 10)))


def _arxiv_urls(text: str) -> Iterator[str]:
    """A rule that names one page or version of a preprint withholds the work under every address."""
    for number in set(_ARXIV_ID.findall(text)):
        yield f"doi.org/10.48550/arXiv.{number}"
        for version in _VERSIONS:
            yield from (f"arxiv.org/{form}/{number}{version}" for form in ("abs", "html"))
            yield f"arxiv.org/pdf/{number}{version}.pdf"


class ResultFilter:
    def __init__(self, city: CityNetwork, task: TaskNetwork | None) -> None:
        self.policy = Policy(city, task)
        self.before = task.search_before if task else None

    def passes(self, found: Found) -> bool:
        return self._is_early(found.hit) and not self._is_blocked(found) and self._is_listed(found)

    def _is_early(self, hit: Hit) -> bool:
        if self.before is None:
            return True
        if hit.published:
            return hit.published < self.before
        return hit.year is not None and date.min.year <= hit.year < self.before.year

    def _reasons(self, urls: list[str]) -> Iterator[Reason | None]:
        for url in urls:
            with suppress(MalformedUrlError):
                yield self.policy.refusal(parse(url))

    def _is_blocked(self, found: Found) -> bool:
        """An abstract that links to the withheld repository is most likely the withheld paper's."""
        links = links_in(found.text)
        aliases = _arxiv_urls(" ".join([*found.urls, found.hit.title, found.text]))
        return (
            any(map(self.policy.blocks, found.urls))
            or Reason.BLOCKED in self._reasons([*links, *aliases])
            or self.policy.blocks_title(found.hit.title)
        )

    def _is_listed(self, found: Found) -> bool:
        """Or the text of results would be a way round a list of allowed sites."""
        return None in self._reasons(found.urls)
