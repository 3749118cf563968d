"""Reads and writes people's text and YAML files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from grantry.cli.errors import PluginError

MAX_DOCUMENT_BYTES = 4 * 2**20


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """A second `block:` must not quietly replace the first. This comes before `<<` merges add keys."""
        mapping, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in mapping.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def read_text(file: Path) -> str:
    if file.stat().st_size > MAX_DOCUMENT_BYTES:
        raise PluginError(f"{file} is larger than {MAX_DOCUMENT_BYTES // 2**20} MiB.")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise PluginError(f"{file} is not UTF-8 at byte {error.start}. Save it as UTF-8.") from None
    if "\0" in text:
        raise PluginError(f"{file} is not UTF-8 text: it holds NUL bytes. Save it as UTF-8.")
    if not text.strip():
        raise PluginError(f"{file} is empty.")
    return text


def documents_in(text: str | bytes) -> list[Any]:
    """Those that are not empty. Raises ValueError for whatever is wrong with the text."""
    try:
        return [each for each in yaml.load_all(text, _Loader) if each is not None]
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(error) from None
    except (LookupError, AttributeError, TypeError):
        raise ValueError("a value does not fit its `!!` tag") from None


def read_yaml(file: Path) -> Any:
    """None if it holds only comments."""
    try:
        documents = documents_in(read_text(file))
    except ValueError as error:
        raise PluginError(f"{file} is not valid YAML: {error}") from None
    if len(documents) > 1:
        raise PluginError(f"{file} holds {len(documents)} YAML documents, and must hold one.")
    return next(iter(documents), None)


def write_yaml(file: Path, comment: str, documents: Iterable[Any]) -> None:
    header = "".join(f"# {line}".rstrip() + "\n" for line in comment.splitlines())
    text = yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
    file.write_text(header + text, encoding="utf-8")
