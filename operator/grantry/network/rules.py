"""Lists of URL prefixes and globs. A block rule matches generously, and an allow rule strictly."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from grantry.network.urls import Url, folded, site_of, without_dots

_DECORATION = re.compile(r"^(\**)(https?://)?(www\.)?", re.IGNORECASE)
_HOST_END = re.compile(r"(?<=[a-z0-9*])\.?(:[0-9]+)?$")


class Glob:
    """Only `*` is special. Matching never backtracks, so no rule can make it slow."""

    def __init__(self, pattern: str) -> None:
        self._first, *self._rest = pattern.split("*")
        self.longest = max(self._first, *self._rest, "", key=len)

    def begins(self, text: str) -> bool:
        if not text.startswith(self._first):
            return False
        position = len(self._first)
        for piece in self._rest:
            position = text.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return True


class _Rule(NamedTuple):
    site: str  # a glob, if it holds a star
    path: str
    query: str

    @property
    def target(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path


def _read(rule: str) -> _Rule:
    location, _, query = _DECORATION.sub(r"\1", rule).partition("?")
    host, slash, path = location.partition("/")
    site = folded(host)
    if "*" not in site or (slash and "." in site):
        site = site_of(_HOST_END.sub("", site))
    return _Rule(site, without_dots(folded(slash + path)) if slash else "", folded(query))


def _domains(site: str) -> Iterator[str]:
    while site:
        yield site
        site = site.partition(".")[2]


class BlockList:
    """A prefix may end inside a path segment, and holds for subdomains and for parameters in any order."""

    def __init__(self, rules: Iterable[str]) -> None:
        self._by_site: dict[str, list[tuple[Glob, list[Glob]]]] = defaultdict(list)
        self._anywhere: list[Glob] = []
        for rule in map(_read, rules):
            if "*" in rule.site:
                self._anywhere.append(Glob(rule.site + rule.target))
            else:
                parameters = [Glob(parameter) for parameter in rule.query.split("&") if parameter]
                self._by_site[rule.site].append((Glob(rule.path), parameters))

    def __bool__(self) -> bool:
        return bool(self._by_site or self._anywhere)

    def concerns(self, site: str) -> bool:
        """Whether a rule could match some URL of the site."""
        return bool(self._anywhere) or any(domain in self._by_site for domain in _domains(site))

    def mentions(self, text: str) -> bool:
        """Whether a glob that is tied to no one host matches this folded text."""
        return any(glob.longest in text and glob.begins(text) for glob in self._anywhere)

    def matches(self, url: Url) -> bool:
        targets, given = set(url.targets()), url.query.split("&")
        for domain in _domains(url.site):
            for path, parameters in self._by_site.get(domain, ()):
                if any(map(path.begins, targets)) and all(any(map(p.begins, given)) for p in parameters):
                    return True
        # With the dot, `*.example.org` also covers www.example.org, whose `www.` is gone.
        texts = [dot + url.site + target for target in targets for dot in ("", ".")]
        everything = "\n".join(texts[1::2])
        return any(glob.longest in everything and any(map(glob.begins, texts)) for glob in self._anywhere)


class AllowList:
    """A prefix ends at a path segment, and a star in the host stays in the host."""

    def __init__(self, rules: Iterable[str]) -> None:
        self._by_site: dict[str, list[_Rule]] = defaultdict(list)
        self._by_glob: list[tuple[Glob, _Rule]] = []
        for rule in map(_read, rules):
            if "*" in rule.site:
                self._by_glob.append((Glob(_HOST_END.sub("", rule.site) + "/"), rule))
            else:
                self._by_site[rule.site].append(rule)

    def _rules(self, site: str) -> list[_Rule]:
        hosts = (f"{site}/", f"www.{site}/")
        globbed = [rule for glob, rule in self._by_glob if any(map(glob.begins, hosts))]
        return self._by_site.get(site, []) + globbed

    def names(self, site: str) -> bool:
        return site in self._by_site

    def concerns(self, site: str) -> bool:
        return bool(self._rules(site))

    def opens_all_of(self, site: str) -> bool:
        return any(rule.target in ("", "/") for rule in self._rules(site))

    def matches(self, url: Url) -> bool:
        rules = self._rules(url.site)
        return all(any(self._opens(rule, path, url.query) for rule in rules) for path in url.paths)

    @staticmethod
    def _opens(rule: _Rule, path: str, query: str) -> bool:
        folder = rule.path.removesuffix("/")
        if rule.query:
            return Glob(f"{folder}/\n{rule.query}&").begins(f"{path}\n{query}&")
        return Glob(f"{folder}/").begins(path) or Glob(f"{folder}.git/").begins(path)
