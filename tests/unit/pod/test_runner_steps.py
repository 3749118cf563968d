import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.pod.runner import files
from grantry.pod.runner.capture import Capture
from hack.loopback.sandbox import Runner


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


def test_a_step_runs_in_the_workspace_with_the_agents_variables(runner):
    runner.env["GRANTRY_SET_COLOUR"] = "red"
    done = runner.step("--seconds=5", "--shell", "--", "echo $PWD $COLOUR $GRANTRY_SET_COLOUR")
    assert (done.returncode, done.stdout) == (0, f"{runner.workspace} red\n")


@pytest.mark.parametrize(
    ("script", "seconds", "fault"), [("exit 3", 5, "exited with 3"), ("sleep 30", 0.3, "did not end within")]
)
def test_a_failed_step_is_the_tasks_fault_and_shows_its_last_output(runner, script, seconds, fault):
    done = runner.step(f"--seconds={seconds}", "--shell", "--", f"seq 20000; {script}")
    assert done.returncode == 81 and f"The step {fault}" in done.stderr
    assert done.stderr.endswith("19999\n20000\n") and len(done.stderr) < 2000


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        (["--", "no-such-program"], (False, 127, False)),
        (["--shell", "--", "exit 127"], (True, 127, False)),
        (["--by=0", "--", "sleep", "30"], (True, 137, True)),
    ],
)
def test_a_report_replaces_whatever_has_its_name(runner, arguments, outcome):
    os.mkfifo(runner.state / "report")
    assert runner.step("--seconds=30", f"--report={runner.state}/report", *arguments).returncode == 0
    report = json.loads((runner.state / "report").read_text())
    assert (report["started"], report["exitCode"], report["timedOut"]) == outcome


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("abc", max_size=30)))
def test_capture_keeps_both_ends_however_the_output_is_chunked(chunks):
    capture, whole = Capture(40), "".join(chunks)
    for chunk in chunks:
        capture.add(chunk.encode())
    cut = f"{whole[:10]}\n[{len(whole) - 40} bytes left out]\n{whole[-30:]}"
    assert capture.text() == (whole if len(whole) <= 40 else cut)


def test_read_numbers_lines_and_cuts_long_ones(tmp_path):
    (tmp_path / "file").write_bytes(b"one\r\n" + b"x" * 5000 + b"\nthree\nfour")
    assert (
        files.read(tmp_path / "file", 2, 2)
        == b"2: " + b"x" * 2000 + b" [cut]\n3: three\n[the file goes on]\n"
    )
    assert files.read(tmp_path / "file", 9, 2) == b"The file has 4 lines.\n"


def test_replace_keeps_the_mark_line_ends_and_stray_bytes(tmp_path):
    (tmp_path / "file").write_bytes(b"\xef\xbb\xbfa = 1\r\nb = 2\r\n\xff")
    files.replace(tmp_path / "file", "1\nb", "3\nc")
    assert (tmp_path / "file").read_bytes() == b"\xef\xbb\xbfa = 3\r\nc = 2\r\n\xff"


@pytest.mark.parametrize(("old", "count"), [("a", 2), ("b", 0)])
def test_replace_needs_exactly_one_match(tmp_path, old, count):
    (tmp_path / "file").write_text("a a")
    with pytest.raises(ValueError, match=f"occurs {count} times"):
        files.replace(tmp_path / "file", old, "c")
    assert (tmp_path / "file").read_text() == "a a"
