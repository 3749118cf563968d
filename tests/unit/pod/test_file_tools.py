import difflib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.pod.runner import files, patch

TEXT = "def a():\n    return 1\n\ndef b():\n    return 1\n"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.py").write_text(TEXT)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "diff --git a/m.py b/m.py\n--- a/m.py\n+++ b/m.py\n@@ -5 +5 @@\n-    return 1\n+    return 2\n",
        "--- m.py\t2024\n+++ m.py\n@@ -90,7 +90,1 @@\n\n def b():\n-    return 1  \n+    return 2",
        "*** Begin Patch\n*** Update File: m.py\n@@ def b():\n-    return 1\n+    return 2\n*** End Patch\n",
    ],
)
def test_a_hunk_is_found_by_its_text_and_line_ends_are_kept(text, newline):
    Path("m.py").write_text(TEXT, newline=newline)
    patch.apply(text)
    assert Path("m.py").read_bytes().decode() == f"{TEXT[:-2]}2\n".replace("\n", newline)


def test_a_byte_order_mark_neither_hides_the_first_line_nor_is_lost():
    Path("m.py").write_text(TEXT, encoding="utf-8-sig")
    patch.apply("*** Update File: m.py\n@@\n-def a():\n+def c():")
    assert Path("m.py").read_text() == "\ufeff" + TEXT.replace("a(", "c(")


def test_files_are_added_moved_and_deleted():
    patch.apply(
        "*** Add File: d/new\n+one\n*** Update File: m.py\n*** Move to: n.py\n@@\n-def a():\n+def c():"
    )
    assert (Path("d/new").read_text(), Path("n.py").read_text()) == ("one\n", TEXT.replace("a(", "c("))
    patch.apply("--- a/d/new\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n")
    assert [str(path) for path in Path().rglob("*") if path.is_file()] == ["n.py"]


@pytest.mark.parametrize(
    ("hunk", "fault"), [("-    return 1\n+x", "fits in 2 places"), ("-absent\n+x", "does not have the lines")]
)
def test_a_patch_that_does_not_fit_changes_nothing(hunk, fault):
    with pytest.raises(ValueError, match=fault):
        patch.apply(f"*** Add File: new\n+one\n*** Update File: m.py\n@@\n{hunk}")
    assert Path("m.py").read_text() == TEXT and not Path("new").exists()


def test_words_are_not_a_patch():
    with pytest.raises(ValueError, match="no change"):
        patch.apply("- please return 2")


LINES = st.lists(st.sampled_from(["a\n", "b\n", "\n", " c\n", "- d\n", "@@\n"]), max_size=12)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(LINES, LINES, st.integers(0, 3))
def test_any_unified_diff_gives_its_second_file(old, new, context):
    if old != new:
        Path("f").write_text("".join(old))
        patch.apply("".join(difflib.unified_diff(old, new, "f", "f", n=context)))
        assert Path("f").read_text() == "".join(new)


def test_grep_skips_binary_files_and_git_and_says_when_there_is_more():
    Path(".git").mkdir()
    Path(".git/a").write_text("return")
    Path("b.bin").write_bytes(b"\0return")
    assert files.grep(Path(), "return", "*", 1) == b"m.py:2:     return 1\n[there are more]\n"
    assert files.grep(Path(), "return", "*.txt", 9) == b"Nothing matches.\n"
    with pytest.raises(FileNotFoundError):
        files.grep(Path("absent"), "return", "*", 9)


@pytest.mark.parametrize("name", ["m.py/inside", "new/inside", ".", "a\0b"])
def test_a_patch_with_a_path_that_cannot_be_a_file_changes_nothing(name):
    with pytest.raises(ValueError, match="cannot be a file"):
        patch.apply(f"*** Add File: new\n+one\n*** Add File: {name}\n+two")
    assert not Path("new").exists()


def test_a_later_part_of_a_patch_sees_a_file_that_an_earlier_part_emptied():
    patch.apply("*** Add File: m.py\n*** Update File: m.py\n+one")
    assert Path("m.py").read_text() == "one\n"
