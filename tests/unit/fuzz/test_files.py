"""Patches, archives, task folders and graders' JSON: each is used or refused, and stays in its folder."""

import contextlib
import gzip
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from grantry.cli import unpacking
from grantry.cli.errors import PluginError
from grantry.cli.verbs.rescore.panels import panel_in_paper
from grantry.cli.verbs.task.folders import read_folder
from grantry.grader.results import UnusableError, read_json
from grantry.pod import folders
from grantry.pod.runner import patch
from grantry.protocol.outcomes import Grading
from tests.support import city as the
from tests.support.archives import archive
from tests.support.fuzzing import damaged, fuzzed, made_of

PATCHES = st.lists(
    st.sampled_from(
        [
            *(f"*** {verb}: {name}" for verb in ("Add File", "Update File", "Delete File") for name in "ab"),
            *(
                "*** Move to: b",
                "*** Move to: a/c",
                "*** Add File: a/c",
                "*** Add File: c\0",
                "*** Add File: .",
            ),
            *("--- a/a\n+++ b/a", "--- /dev/null\n+++ b/b", "--- a\n+++ /dev/null"),
            *("@@", "@@ -2,1 +2,1 @@", "@@ one", " one", "-one", "-two", "+new", "", "\\ No newline", "\r"),
        ]
    ),
    max_size=8,
).map("\n".join)
NAMES = st.sampled_from(
    ["a", "a/b", "b", ".", "", "../out", "a/../../out", "l/out", "l", "n" * 300, "\udcff"]
)
LINKS = st.tuples(
    st.sampled_from([tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.DIRTYPE, tarfile.FIFOTYPE]), NAMES
)
MEMBERS = st.lists(st.tuples(NAMES, st.sampled_from([b"", b"x" * 600, ".."]) | LINKS), max_size=4)
YAML_WORDS = ("a", "1", ": ", "- ", "? ", "\n", " ", "[", "]", "{", "}", ",", "&x ", "*x", "<<", "2027-13-01")
YAML_TAGS = (
    "!!set ",
    "!!int ",
    "!!float ",
    "!!bool ",
    "!!timestamp ",
    "!!map ",
    "!!binary ",
    '"\\ud800"',
    "''",
)


@contextlib.contextmanager
def scratch():
    """Some folders deep, so that even what climbs out stays in the temporary one."""
    with tempfile.TemporaryDirectory() as top:
        (inner := Path(top, "1/2/3/4/5/6")).mkdir(parents=True)
        with contextlib.chdir(inner):
            yield Path(top)


def contents(folder=Path()):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@fuzzed
@given(PATCHES)
def test_a_patch_does_what_it_says_or_nothing(text):
    with scratch():
        Path("a").write_text("one\ntwo\n")
        before = contents()
        try:
            said = patch.apply(text).decode()
        except (ValueError, OSError):
            assert contents() == before
        else:
            after = contents()
            assert all(f"Wrote {path}\n" in said for path in after if after[path] != before.get(path))
            assert all(f"Deleted {path}\n" in said for path in before.keys() - after.keys())


@pytest.mark.parametrize(
    ("unpack", "refusal"),
    [
        (lambda data: folders.unpack(data, Path("in"), limit=1000), folders.FolderError),
        (lambda data: unpacking.unpack(iter([data]), Path("in"), 1000), PluginError),
    ],
    ids=["in a pod", "by the plugin"],
)
@fuzzed
@given(MEMBERS, st.data())
def test_an_archive_stays_inside_its_folder_and_its_limit(unpack, refusal, members, data):
    packed = gzip.decompress(archive(*members))
    packed = data.draw(damaged(packed.rstrip(b"\0") + bytes(1024)) | damaged(gzip.compress(packed, mtime=0)))
    with scratch() as top:
        with contextlib.suppress(refusal):
            unpack(packed)
        made = [Path(folder, name) for folder, _, names in os.walk(top) for name in names]
        assert all(each.is_relative_to(Path("in").absolute()) for each in made)
        sizes = {each.stat().st_ino: each.stat().st_size for each in made if not each.is_symlink()}
        assert sum(sizes.values()) <= 1000


@fuzzed
@given(
    damaged(yaml.safe_dump(the.task()).encode()) | made_of(*YAML_WORDS, *YAML_TAGS, most=8).map(str.encode)
)
def test_a_task_is_read_or_its_file_is_named(text):
    with scratch():
        Path("task.yaml").write_bytes(text)
        try:
            assert read_folder(Path()).spec.model_dump_json()
        except PluginError as error:
            assert "task.yaml" in error.message


@fuzzed
@given(
    damaged(b'{"a": [1e999, NaN, -0.0, 123456789012345678901234567890], "\\ud800": {"b": "\\u0000\\udfff"}}')
)
def test_a_graders_json_can_be_posted_or_is_unusable(text):
    with scratch(), contextlib.suppress(UnusableError):
        Path("result").write_bytes(text)
        grading = Grading(output=read_json(Path("result")))
        assert Grading.model_validate_json(grading.model_dump_json()) == grading


def paper_with(block):
    return f"```yaml\njudges: [{{name: nerve, question: Bold}}]\n```\n\n```\n{block}\n```\n"


@fuzzed
@given(made_of(*YAML_WORDS, *YAML_TAGS, most=8))
def test_no_other_block_of_a_paper_hides_its_panel(block):
    assert [judge.name for judge in panel_in_paper("p", paper_with(block)).judges] == ["nerve"]


def test_a_key_that_doubles_with_each_line_is_refused_in_little_memory():
    lines = ["&a0 1", *(f"&a{each + 1} [*a{each}, *a{each}]" for each in range(60)), "{? *a60 : 1}"]
    script = f"""
import resource
from grantry.cli.documents import documents_in
resource.setrlimit(resource.RLIMIT_DATA, (2**28, 2**28))
documents_in({"".join(f"- {line}\n" for line in lines)!r})"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert "ValueError: while constructing a mapping" in done.stderr
