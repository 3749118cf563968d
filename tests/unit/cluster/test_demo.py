import io

import pytest
from rich.console import Console

from hack.demo import report
from hack.demo.observation import Observation
from hack.demo.provider import Provider
from hack.demo.stage import check
from hack.layout import ROOT
from hack.shell import HackError, run


def resource(kind, spec, **status):
    return {
        "kind": kind,
        "metadata": {"name": kind.lower(), "labels": {"grantry.dev/call": "call"}},
        "spec": spec,
        "status": status,
    }


def observe(*others, phase="Completed"):
    call = resource("Call", {"city": "city", "brief": "Anything.", "budget": 1}, phase=phase)
    return Observation.of([call, *others], "call")


def test_a_models_words_reach_the_terminal_as_text():
    words = "\x1b]0;title\x07[/bold]\r\u202eend\x9b"
    author = {"call": "call", "lab": "lab", "investigator": "owl"}
    decline = resource("Proposal", author | {"decision": "Decline", "title": "No", "argument": words})
    console = Console(file=io.StringIO(), width=200, force_terminal=False)
    console.print(*report.tables(observe(decline)))
    assert r"\x1b]0;title\x07[/bold]\r\u202eend\x9b" in console.file.getvalue()
    assert console.file.getvalue().replace("\n", "").isprintable()


def test_the_demo_fails_unless_the_call_completes_with_no_failed_run():
    check(observe(resource("ResearchRun", {"grant": "grant"}, phase="Completed")))
    with pytest.raises(HackError, match="ResearchRun researchrun"):
        check(observe(resource("ResearchRun", {"grant": "grant"}, phase="Failed")))
    with pytest.raises(HackError, match="Call call"):
        check(observe(phase="Reviewing"))


def test_a_real_model_needs_a_key_which_is_never_shown():
    with pytest.raises(HackError, match="needs OPENAI_API_KEY"):
        Provider.from_environment("gpt-5", {"OPENAI_API_KEY": " "})
    provider = Provider.from_environment("gpt-5", {"OPENAI_API_KEY": "secret\r\n"})
    assert provider.key == "secret"
    assert "secret" not in repr(provider)


def test_only_the_command_line_chooses_a_real_model():
    dry_run = ("make", "--directory", ROOT, "--dry-run", "demo")
    assert "--model" not in run(*dry_run, env={"MODEL": "gpt-5", "MAKEFLAGS": ""})
    assert "--model 'gpt-5'" in run(*dry_run, "MODEL=gpt-5")
