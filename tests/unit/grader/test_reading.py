import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.api.task import Metric, Subtask
from grantry.grader.links import confined, sweep
from grantry.grader.papers import check_paper
from grantry.grader.results import UnusableError, read_json
from grantry.protocol.checks import MAX_RESULT_BYTES
from grantry.protocol.outcomes import Grading
from grantry.scoring.results import score
from tests.support.records import paper, ran, record


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "result").write_bytes(content)
        posted = Grading(output=read_json(tmp_path / "result")).model_dump_json()
        return Grading.model_validate_json(posted).output

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_result_as_programs_save_it(read, encoding):
    assert read('\r\n{"é": 0.5}\r\n\r\n'.encode(encoding)) == {"é": 0.5}


@pytest.mark.parametrize("bad", ["NaN", "-Infinity", "1e999", "9" * 5000, '"\\udcff"'], ids=lambda t: t[:9])
def test_one_bad_number_loses_only_the_metrics_that_use_it(read, bad):
    output = read(f'{{"a": 0.5, "b": {bad}, "seeds": [{{"x": 1}}, {{"x": {bad}}}]}}'.encode())
    metrics = [Metric(name=path, path=path) for path in ("a", "b", "avg(seeds[*].x)")]
    result = score([Subtask(name="main", metrics=metrics)], output)
    assert [metric.value for metric in result.metrics] == [0.5, None, None]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "not JSON"),
        (b'{"a": 1', "not JSON"),
        (b'"\xff"', "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[" * 100 + b"]" * 100, "nested"),
        (b"1" + b" " * MAX_RESULT_BYTES, "larger than 4 MiB"),
    ],
    ids=lambda value: value[:9],
)
def test_an_unusable_result_says_why(read, content, problem):
    with pytest.raises(UnusableError, match=problem):
        read(content)


@pytest.mark.parametrize(
    ("path", "target", "kept"),
    [
        ("latest", "runs/3", "runs/3"),
        ("a/b/link", "../../model", "../../model"),
        ("a/link", "/workspace/runs/3", "../runs/3"),
        ("data", "/datasets/corpus", "/datasets/corpus"),
        ("link", "/grader/labels", None),
        ("link", "//grader/labels", None),
        ("a/link", "../../grader/labels", None),
        ("link", "/proc/self/cwd/labels", None),
        ("link", "/datasets/../grader", None),
        ("link", "/workspace-other", None),
        ("a/link", "up/../grader", None),  # `up` may itself be a link to `..`
    ],
)
def test_which_links_stay(path, target, kept):
    assert confined(path, target) == kept


targets = st.lists(st.sampled_from(["..", "..", ".", "a", "x", "y"]), min_size=1, max_size=4).map("/".join)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(["x", "y", "a/x", "a/y", "a/a/x"]), targets, min_size=2))
def test_no_chain_of_links_leads_out_after_a_sweep(links):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "inside"
        (root / "a/a").mkdir(parents=True)
        for path, target in links.items():
            (root / path).symlink_to(target)
        sweep(root)
        assert all(Path(os.path.realpath(root / path)).is_relative_to(root) for path in links)


async def test_open_ended_work_is_checked_against_its_record():
    async def entries():
        for entry in record(ran("python3 a.py", "0.731"), ran("echo 0.99", "0.99")):
            yield entry

    assert (await check_paper(paper((0.73, 1)), entries())).problem == ""
    grading = await check_paper(paper((0.73, 1), (0.8, 1), (0.99, 2), (0.73, 9)), entries())
    assert grading.output == {"numbers": 4, "supported": 1}
    assert all(part in grading.problem for part in ("3 of the paper's 4", "(0.8)", "(0.99)", "entry 9"))
    assert (await check_paper(None, entries())).problem == "The agent left no paper."


@pytest.mark.parametrize("number", ["1e308", "-5e-324"])
def test_numbers_count_as_postgresql_will_write_them(tmp_path, number):
    (file := tmp_path / "result").write_text(f"[{','.join([number] * 10_000)}]")
    assert read_json(file) == [float(number)] * 10_000
    file.write_text(f"[{','.join([number] * 20_000)}]")
    with pytest.raises(UnusableError, match="larger than 4 MiB once its numbers"):
        read_json(file)
