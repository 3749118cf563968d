"""Reads the keys of providers and search services from the Secrets that the chart mounts."""

from pathlib import Path

UNUSABLE = "is missing or not one line of text: see its apiKeySecret"


def read_key(file: Path) -> str | None:
    """None unless it can go in a header."""
    try:
        key = file.read_text("utf-8-sig").strip()
    except (OSError, ValueError):
        return None
    return key if key.isascii() and key.isprintable() else None
