"""The city's rules, narrowed by the task's."""

from enum import StrEnum

from grantry.api.network import CityNetwork, TaskNetwork, narrowest
from grantry.network.rules import AllowList, BlockList
from grantry.network.urls import MalformedUrlError, Url, folded, is_address, parse


class Reason(StrEnum):
    """Why a request was refused."""

    NO_ACCESS = "NoAccess"
    NOT_LISTED = "NotListed"
    BLOCKED = "Blocked"
    IP_LITERAL = "IpLiteral"
    PRIVATE_ADDRESS = "PrivateAddress"
    NAMES_DISAGREE = "NamesDisagree"
    MALFORMED = "Malformed"


class Policy:
    def __init__(self, city: CityNetwork, task: TaskNetwork | None = None) -> None:
        task = task or TaskNetwork()
        self.access = narrowest(city.access, task.access)
        self._block = BlockList([*city.block, *task.block])
        self._allow: list[AllowList] = []  # a URL must be on each
        if city.access == "Listed":
            self._allow.append(AllowList(city.allow))
        if task.allow or (task.access == "Listed" and not self._allow):
            self._allow.append(AllowList(task.allow))

    def blocks(self, url: str) -> bool:
        """Whether the block list covers a URL, whatever the mode. One that cannot be read is covered."""
        try:
            return self._block.matches(parse(url))
        except MalformedUrlError:
            return True

    def blocks_title(self, title: str) -> bool:
        """Whether a glob such as `*secret*method*` matches the text, or a slug made of it."""
        try:
            words = folded(title).split()
        except MalformedUrlError:
            return True
        return any(self._block.mentions(space.join(words)) for space in " -_")

    def refusal(self, url: Url) -> Reason | None:
        return self._refusal(url, listed=all(allow.matches(url) for allow in self._allow))

    def site_refusal(self, site: str) -> Reason | None:
        """Why no URL of the site may be fetched, if that is so."""
        root = Url(site, frozenset({"/"}), "")
        return self._refusal(root, listed=all(allow.concerns(site) for allow in self._allow))

    def _refusal(self, url: Url, *, listed: bool) -> Reason | None:
        if self.access == "None":
            return Reason.NO_ACCESS
        # First, since an attempt at withheld work is what the inspector most needs to see.
        if self._block.matches(url):
            return Reason.BLOCKED
        if not listed:
            return Reason.NOT_LISTED
        # The address may be that of a blocked name.
        if self._block and is_address(url.site) and not any(allow.names(url.site) for allow in self._allow):
            return Reason.IP_LITERAL
        return None

    def needs_requests(self, site: str) -> bool:
        """Whether the rules can be applied to the site only by reading each request inside its TLS."""
        if not self._allow:
            # The run may pick any name for a blocked server, and ask for the real one in the Host header.
            return bool(self._block)
        return self._block.concerns(site) or not all(allow.opens_all_of(site) for allow in self._allow)
