"""What the pages name exists: links, files, make targets, and the plugin's verbs and options."""

import re

import click
import pytest

from grantry.cli.main import plugin
from hack.layout import ROOT

PAGES = sorted(str(path.relative_to(ROOT)) for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")))
each_page = pytest.mark.parametrize("page", PAGES)


def found(pattern, page):
    return re.findall(pattern, (ROOT / page).read_text(), re.MULTILINE)


def anchors(page):
    """As GitHub makes them."""
    return {re.sub(r"[^-\w ]", "", title.lower()).replace(" ", "-") for title in found(r"^#+ (.+)", page)}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in found(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_files_and_targets_exist(page):
    paths = found(r"(?<![\w/.-])((?:charts|examples|hack|operator|requirements|tests)/[\w/.-]*\w)", page)
    assert [path for path in paths if not (ROOT / path).exists()] == []
    assert set(found(r"(?:^|`)make ([a-z][-a-z0-9]+)", page)) <= set(found(r"^([-a-z0-9]+):", "Makefile"))


@each_page
def test_the_plugin_has_each_verb_and_option(page):
    for line in found(r"kubectl grantry ([a-z][^`#|\n]*)", page):
        command, words = plugin, line.split()
        context = click.Context(plugin)
        while isinstance(command, click.Group) and words and words[0].isalpha():
            command = command.get_command(context, words.pop(0))
            assert command, line
        options = {
            name for each in command.get_params(context) for name in (*each.opts, *each.secondary_opts)
        }
        assert set(re.findall(r"(?<= )--?[a-z][-a-z]*", line)) <= options, line
