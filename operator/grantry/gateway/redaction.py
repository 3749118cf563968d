"""Takes a provider's key out of its error text, where it may stand whole, cut short or partly masked.

Parts are recognised by their look, never by comparing them with the key. Errors echo what the client sent,
so a client could otherwise learn the key a character at a time from which of its guesses disappear.
"""

import re

# A JSON escape is a word of its own, so that replacing the word after it leaves the JSON valid.
_WORD = re.compile(r"(?:[\w*•…-]|\\u202[26]|\.{2,9}(?=\w))+|\\u[0-9a-fA-F]{4}|\\.")
_LIKE_A_KEY = re.compile(r"^sk[-_]|\*{3}|•|\\u2022|[xX]{4}|(?:\.\.|…|\\u2026)\w")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_ITS_END = re.compile(r"(?i)(\b(?:ending|ends) (?:in|with):? '?)\w+")
_MARK = "[redacted]"


def _like_a_key(word: str) -> bool:
    return bool(_LIKE_A_KEY.search(word)) or any(
        not (run.isalpha() or run.isdigit()) for run in _LONG_RUN.findall(word)
    )


def redact(text: str, key: str) -> str:
    if not key:
        return text
    text = _ITS_END.sub(rf"\1{_MARK}", text.replace(key, _MARK))
    return _WORD.sub(lambda word: _MARK if _like_a_key(word[0]) else word[0], text)
