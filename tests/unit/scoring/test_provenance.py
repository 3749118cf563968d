import pytest

from grantry.scoring.commands import runs_program
from grantry.scoring.provenance import last_sources, trace, unsupported
from tests.support.records import paper, ran, wrote


def fault(value, *commands):
    """Of a claim that cites the last command."""
    traces = [trace(number, command, [value]) for number, command in enumerate(commands, 1)]
    return "".join(sentence for _, sentence in unsupported(paper((value, len(commands))).evidence, traces))


@pytest.mark.parametrize(
    ("value", "output"),
    [
        (0.9134, "accuracy=0.9134\r\n"),
        (0.913, '{"accuracy": 0.91337}'),
        (0.92, "accuracy 0.915"),
        (91.3, "accuracy 0.9134."),
        (0.913, "accuracy: \x1b[1;32m91.3%\x1b[0m"),
        (0.00025, "loss 2.5e-04"),
        (1234567, "tokens: 1,234,567"),
        (200, "1,200,300.5x"),
        (-3.5, "return: -3.50"),
        (0.5, "(.5)"),
        (0, "errors 0"),
        (1e300, "1e300"),
    ],
)
def test_a_number_is_found_however_it_was_printed(value, output):
    assert fault(value, ran("python3 train.py", output)) == ""


@pytest.mark.parametrize(
    ("value", "output"),
    [
        (0.95, "0.9134"),
        (0.9, "0.86"),
        (0.9134, "0.913"),
        (3.5, "-3.5"),
        (18, "resnet18"),
        (0, "0.01"),
        (1, ""),
    ],
)
def test_another_number_is_not_taken_for_it(value, output):
    assert "does not show it" in fault(value, ran("python3 train.py", output))


def test_a_claim_must_cite_a_command():
    assert "not a command" in fault(0.9)


@pytest.mark.parametrize("command", ["echo accuracy 0.95", "python3 -c 'print(0.95)'", "printf 95%%"])
def test_a_number_from_the_commands_own_text_is_an_echo(command):
    assert "only echoes" in fault(0.95, ran(command, "95%" if "printf" in command else "accuracy 0.95"))


def test_a_number_passed_through_a_file_or_a_script_is_traced_to_where_it_was_typed():
    assert "typed it in entry 1" in fault(0.95, wrote("log", "0.95"), ran("cat log", "0.95"))
    assert "typed it in entry 1" in fault(0.953, wrote("a.py", "print(0.953)"), ran("python3 a.py", "0.953"))


def test_a_number_is_given_the_last_entry_that_bears_it_out_in_a_record_of_any_length():
    values = [0.953, 0.871, 0.642]
    commands = [ran("./train", "0.953 0.871"), ran("./train", "0.953"), ran("echo 0.642", "0.642")]
    traces = [trace(number, each, values) for number, each in enumerate(commands + [ran("ls")] * 20_000, 1)]
    assert last_sources(values, traces) == [2, 1, None]


def test_honest_coincidences_pass():
    assert fault(0.5, wrote("a.py", "dropout = 0.5"), ran("python3 a.py", "accuracy 0.5")) == ""
    assert fault(0.5, ran("python3 a.py --epochs 50", "50 epochs: 0.501")) == ""
    measured, noted = ran("python3 a.py", "0.953"), wrote("notes", "got 0.953")
    assert fault(0.953, measured, noted, ran("cat notes", "got 0.953")) == ""


@pytest.mark.parametrize(
    ("command", "runs"),
    [
        ("echo '{\"a\": 1}' > r.json && git add -A; git commit -m 'python3 train.py'", False),
        ("cat > r.json <<'EOF'\n{\"it's\": 1}\npython3\nEOF\nls -l | head 2>&1", False),
        ("/bin/sh -c 'cat > r.json <<EOF\n1\nEOF\necho done'", False),
        ("# a note\nmkdir out\n\ncp a out/", False),
        ("echo start\npython3 train.py", True),
        ("echo start # it's here\npython3 train.py # it's done", True),
        ("cat > a.py <<EOF\nprint(1)\nEOF\npython3 a.py", True),
        ("echo '<<EOF'\npython3 a.py", True),
        ("cat a.py | python3", True),
        ('echo "$(./train)" > r.json', True),
        ("cat <(./train)", True),
        ("bash -lc 'cd src && make'", True),
        ("bash run.sh", True),
        ("echo 'unclosed", True),
    ],
)
def test_which_commands_run_a_program(command, runs):
    assert runs_program(ran(command)) == runs
