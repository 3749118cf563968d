"""Which proposals say nearly the same: the Jaccard similarity of their words, without comparing all pairs."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain

from grantry.api.proposal import Answer

# A number with its decimals, or a word. Scripts written without spaces count each character as one.
_WORD = re.compile(r"\d+(?:\.\d+)?|[\u3040-\u9fff]|[^\W\d_]+")
_FILLER = frozenset(
    _WORD.findall(
        "a an and are as at be by for from has have i if in into is it its of on or our s so than that the "
        "their them then these this to we which will with"
    )
)
_RARE_WORDS_SHARED = 16  # more lengthens the index a little, and spares many comparisons


def words_of(answer: Answer) -> frozenset[str]:
    text = unicodedata.normalize("NFKC", f"{answer.title} {answer.method or ''}").casefold()
    return frozenset(_WORD.findall(text)) - _FILLER or frozenset([text])


def jaccard(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared)


class TwinIndex[Key]:
    """Of some texts known in advance, holds those added, and finds one that another nearly repeats.

    Two similar texts must share several of their rarest words, so only those are indexed (prefix filtering).
    No similar pair is missed.
    """

    def __init__(self, texts: Mapping[Key, frozenset[str]], similarity: float) -> None:
        self._texts, self._similarity = texts, similarity
        frequency = Counter(chain.from_iterable(texts.values()))
        by_rarity = sorted(frequency, key=lambda word: (frequency[word], word))
        self._rarity = {word: at for at, word in enumerate(by_rarity)}
        self._added: list[Key] = []
        self._holders: dict[str, list[int]] = defaultdict(list)

    def _least_overlap(self, key: Key) -> int:
        return max(int(self._similarity * len(self._texts[key])), 1)

    def _rarest(self, key: Key) -> list[str]:
        words = sorted(self._texts[key], key=self._rarity.__getitem__)
        return words[: len(words) - self._least_overlap(key) + _RARE_WORDS_SHARED]

    def add(self, key: Key) -> None:
        for word in self._rarest(key):
            self._holders[word].append(len(self._added))
        self._added.append(key)

    def twin_of(self, key: Key) -> Key | None:
        """The first that was added."""
        shared = Counter(chain.from_iterable(self._holders[word] for word in self._rarest(key)))
        needed = min(_RARE_WORDS_SHARED, self._least_overlap(key))
        for at in sorted(at for at, count in shared.items() if count >= needed):
            if jaccard(self._texts[key], self._texts[self._added[at]]) >= self._similarity:
                return self._added[at]
        return None


def resemblances(texts: Mapping[str, frozenset[str]], similarity: float) -> dict[str, str]:
    """In order of name, pairs each text with the first original that it nearly repeats, and that with it."""
    originals = TwinIndex(texts, similarity)
    found: dict[str, str] = {}
    for name in sorted(texts):
        if twin := originals.twin_of(name):
            found[name] = twin
            found.setdefault(twin, name)
        else:
            originals.add(name)
    return found
