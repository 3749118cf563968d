"""Takes a provider's key out of its error text, where it may stand whole, cut short or partly masked."""

import re

_WORD = re.compile(r"(?:[\w*•…+/=~-]|\\u2026|\\u2022|\.(?=[\w.*]|(?<=\.\.)))+")
_MASK = re.compile(r"\*+|•+|…|\\u2026|(?:\\u2022)+|\.{2,}|[xX]{4,}")
_RUN = 8  # so many of the key's characters in a row are no coincidence


def redact(text: str, key: str) -> str:
    if not key:
        return text
    runs = {key[start : start + _RUN] for start in range(max(1, len(key) - _RUN + 1))}

    def shows_key(word: str) -> bool:
        pieces = _MASK.split(word)
        if len(pieces) > 1 and any(len(piece) > 1 and piece in key for piece in pieces):
            return True
        return (len(word) >= 4 and key.endswith(word)) or any(run in word for run in runs)

    text = text.replace(key, "[redacted]")
    return _WORD.sub(lambda word: "[redacted]" if shows_key(word[0]) else word[0], text)
