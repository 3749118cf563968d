"""One spelling for each URL, so that a rule need not know the others."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

MAX_URL_LENGTH = 16_384
_MAX_ENCODINGS = 8
_NAME = re.compile(r"([a-z0-9_-]+\.)*(?!([0-9]+|0x[0-9a-f]*)$)[a-z0-9_-]+")  # 0x7f.1 is not a name
_PARAMETERS = re.compile(r";[^/]*")
_LINK = re.compile(r"(?<![\w.-])(?:[\w-]+\.)+[a-z]{2,}/[^\s<>\"'(){}\[\],;]*", re.IGNORECASE)
_SLASHES = re.compile(r"[/\\]+")


class MalformedUrlError(ValueError):
    pass


class Url(NamedTuple):
    """Lower-cased and decoded, with no scheme, `www.` or port."""

    site: str
    paths: frozenset[str]
    """Each way in which a server may read the path. All end in a slash."""
    query: str

    def targets(self) -> list[str]:
        """The paths with the query, both with and without the last slash, which few servers mind."""
        query = f"?{self.query}" if self.query else ""
        return [spelling + query for path in self.paths for spelling in (path, path[:-1] or "/")]


def is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def host_name(host: str) -> str:
    """The name as DNS knows it, or an IP address in its usual form."""
    try:
        name = host.encode("idna").decode().lower().removesuffix(".")
        return name if len(name) <= 253 and _NAME.fullmatch(name) else str(ipaddress.ip_address(name))
    except ValueError:
        raise MalformedUrlError("the host is neither a name nor a plain IP address") from None


def site_of(host: str) -> str:
    return host.removeprefix("www.")


def folded(text: str) -> str:
    """Without the differences of case, percent-encoding and repeated slashes."""
    for _ in range(_MAX_ENCODINGS):
        text, encoded = unquote(text), text
        if text == encoded:
            return _SLASHES.sub("/", text.lower().replace("+", " "))
    raise MalformedUrlError("it is percent-encoded too many times over")


def without_dots(path: str) -> str:
    """Resolves `.` and `..`. The result has a last slash only if `path` has one."""
    kept: list[str] = []
    for segment in path.split("/"):
        if segment == "..":
            del kept[-1:]
        elif segment not in ("", "."):
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if path.endswith("/") else kept)


def _readings(path: str) -> frozenset[str]:
    plain = folded(path + "/")
    bare = _SLASHES.sub("/", _PARAMETERS.sub("", plain))
    segments = bare.split("/")
    if ".." in segments:
        # Servers decode, merge slashes and climb in different orders, so these could lead anywhere.
        written = (path.removesuffix("/") + "/").split("/")
        if len(written) != len(segments) or any(
            read in (".", "..") and read != raw for raw, read in zip(written, segments, strict=True)
        ):
            raise MalformedUrlError("it mixes `..` with encoded or repeated slashes or dots")
    return frozenset({plain.replace("/./", "/"), without_dots(plain), without_dots(bare)})


def requested(host: str, target: str) -> Url:
    """The URL of an HTTP request, from its host and its path with any query."""
    if len(target) > MAX_URL_LENGTH:
        raise MalformedUrlError(f"it is longer than {MAX_URL_LENGTH} characters")
    if not target.startswith("/") or "#" in target:
        raise MalformedUrlError("its path must start with `/` and hold no `#`")
    path, _, query = target.partition("?")
    return Url(site_of(host_name(host)), _readings(path), folded(query))


def links_in(text: str) -> list[str]:
    """What looks like a host and a path, without its scheme."""
    return [link.rstrip(".:") for link in _LINK.findall(text)]


def parse(url: str) -> Url:
    """From a whole URL, whose scheme may be missing."""
    try:
        parts = urlsplit(url if re.match(r"\s*[A-Za-z]+://", url) else f"//{url.strip()}")
    except ValueError as error:
        raise MalformedUrlError(str(error)) from None
    return requested(unquote(parts.hostname or ""), f"{parts.path or '/'}?{parts.query}")
