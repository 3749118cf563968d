"""The verbs that read and edit resources."""

import csv
import io

import pytest

from tests.support import city as the

TITLE = "=1+1 [red]x[/] <b>\x1b]0;owned\x07\x9b2J\u202e"
SHOWN = "=1+1 [red]x[/] <b>\\x1b]0;owned\\x07\\x9b2J\\u202e"


def standing(manifest, phase, reason=None, message="", waiting=True, labels=None, **status):
    shared = {"reason": reason or phase, "message": message, "observedGeneration": 0}
    shared["lastTransitionTime"] = "2026-01-01T00:00:00Z"
    truths = {"Ready": "False", "Reconciling": "True"} if waiting else {"Ready": "True"}
    conditions = [shared | {"type": kind, "status": truth} for kind, truth in truths.items()]
    manifest["metadata"]["labels"] = labels or {}
    return manifest | {"status": {"phase": phase, "observedGeneration": 0, "conditions": conditions} | status}


def run(name, phase, *words, **status):
    return standing(the.resource("ResearchRun", name, {"grant": "swift"}), phase, *words, **status)


def decided(name, rank, score, cost, reason, **spec):
    reviews = [
        {"judge": "method", "score": score + 5, "rationale": "Sound."},
        {"judge": "value", "score": score - 5, "rationale": TITLE},
    ]
    phase = "Funded" if reason == "Funded" else "Rejected"
    figures = {"rank": rank, "score": score, "cost": cost, "reviews": reviews}
    return standing(the.proposal(name, **spec), phase, reason, waiting=False, **figures)


@pytest.fixture
def awarded(plugin):
    credit = {"pool": 4, "available": 1, "reserved": 0, "spent": 3}
    decline = the.proposal("no", decision="Decline", title="Not worth it", argument="It is known.")
    plugin.given(
        standing(the.city(4), "Active", waiting=False, credit=credit),
        standing(the.call(), "Awarded", awardedAt="2026-01-01T00:00:00Z"),
        decided("lucky", 1, 70, 6, "Funded"),
        decided("dear", 2, 72, 5, "OutOfBudget", title=TITLE),
        decided("cheap", 3, 60, 1, "Funded"),
        decided("weak", 4, 20, 1, "BelowMinimum"),
        decided("elsewhere", 1, 99, 1, "Funded", call="other"),
        standing(decline, "Declined", waiting=False),
        standing(the.grant("swift"), "Suspended", labels={"grantry.dev/call": "thrift"}),
        run("swift-0", "Completed", verdict="PASS", waiting=False),
        run("swift-1", "Completed", verdict="SUSPICIOUS", waiting=False),
        run("swift-2", "Suspended"),
    )


async def test_proposals_are_ranked_with_the_line_and_the_declines(plugin, awarded):
    lines = (await plugin("proposals")).splitlines()
    assert lines[2].split()[:6] == ["RANK", "NAME", "LAB", "METHOD", "VALUE", "SCORE"]
    assert [line.split()[1] for line in lines[3:8]] == ["lucky", "dear", "cheap", "nothing", "weak"]
    assert "Not worth it" in lines[-1]
    assert "It is known." in await plugin("proposals", "--reviews")


@pytest.mark.parametrize("verb", ["proposals", "proposals --reviews", "proposals dear", "why dear"])
async def test_markup_and_escapes_stay_text_in_a_terminal(plugin, awarded, verb):
    text = await plugin(*verb.split(), color=True, env={"NO_COLOR": "1"})
    assert SHOWN in text and text.replace("\n", "").isprintable()


async def test_markup_and_escapes_stay_text_in_csv_and_json(plugin, awarded):
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(await plugin("proposals", "-ocsv")))}
    assert (rows["dear"]["title"], rows["dear"]["judge value"]) == (f"'{SHOWN}", "67.0")
    assert (await plugin("proposals", "dear", "-ojson")).isascii()
    assert (await plugin.json("proposals", "dear"))[0]["spec"]["title"] == TITLE


async def test_why_a_proposal_lost(plugin, awarded):
    assert (await plugin.json("why", "prop", "dear"))["notes"] == [
        "It scored 72, and was ranked 2 of 4. Funded: 2, down to a score of 60.",
        "Those funded ahead of it took $6.00.",
        "The lot put lucky, which scored no more, ahead of it.",
        "cheap ranked lower, but its $1.00 fitted.",
        "The judge value thought least of it: 67.",
    ]


@pytest.mark.parametrize(
    ("name", "chain"),
    [("call/thrift", ["call/thrift", "grant/swift"]), ("swift-2", ["run/swift-2", "grant/swift"])],
)
async def test_why_follows_the_chain_to_the_pool(plugin, awarded, name, chain):
    told = [await plugin.json("why", name)]
    while told[-1]["causes"]:
        told += told[-1]["causes"]
    assert [each["object"] for each in told] == [*chain, "city/harbour"]
    assert "pool harbour --add" in told[-1]["advice"]


async def test_status_lists_what_needs_the_mayor(plugin, awarded):
    plugin.given(standing(the.call("far"), "Reviewing", "AwardHeld"), namespace="team-b")
    here, everywhere = await plugin.json("status"), await plugin.json("-A", "status")
    assert here["runsByPhase"] == {"Completed": 2, "Suspended": 1}
    assert [each["object"] for each in here["needsYou"]] == ["run/swift-1"]
    assert [each["object"] for each in everywhere["needsYou"]] == ["call/far", "run/swift-1"]
    assert "review far --award -n team-b --kubeconfig " in everywhere["needsYou"][0]["advice"]
    assert "[###############.....]" in await plugin("status")
    await plugin("rule", "swift-1", "reject", "-m", "It leaked.")
    assert plugin.find("researchruns", "swift-1")["spec"]["ruling"] == {
        "decision": "Reject",
        "reason": "It leaked.",
    }
    assert "NEEDS YOU" not in await plugin("status")


async def test_a_conference_that_waits_for_credit_needs_the_mayor(plugin):
    conferences = {"reason": "InsufficientCredit", "message": "The pool is short by $1.00."}
    plugin.given(standing(the.city(), "Active", waiting=False, conferences=conferences))
    shown = await plugin("status")
    assert "InsufficientCredit  Raise the pool" in shown
    assert "harbour  conferences    $0.00  The pool is short by $1.00." in shown
    assert "conferences: The pool is short by $1.00." in await plugin("why", "harbour")


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ("review lucky 80", 1, "has made its award"),
        ("review lucky nan", 1, "finite"),
        ("review lucky", 2, "Give one of"),
        ("rule swift-2 accept -m Fine", 1, "no result to rule on"),
        ("rule swift-1 accept", 2, "--reason"),
        ("pool --set 1,5", 2, "not an amount"),
        ("pool --add -5", 1, "would be -$1.00"),
        ("pool harbor", 1, "Did you mean harbour?"),
        ("pool -n empty", 1, "has no City"),
        ("pool -A", 2, "one namespace"),
        ("status -o yaml", 2, "-o takes json"),
        ("why pod/x", 2, "The kind must be"),
        ("why ..", 1, "Nothing in the namespace"),
        ("status --context nowhere", 1, "nowhere"),
    ],
)
async def test_a_mistake_is_named_and_changes_nothing(plugin, awarded, words, code, said):
    before = repr([plugin.objects.kept[each] for each in ("cities", "calls", "researchruns")])
    result = await plugin.attempt(*words.split())
    assert (result.exit_code, result.stdout) == (code, "") and said in result.stderr
    assert repr([plugin.objects.kept[each] for each in ("cities", "calls", "researchruns")]) == before


async def test_the_pool_changes_by_exact_amounts(plugin, awarded):
    await plugin("pool", "--set", "$1,000.10")
    await plugin("pool", "--add", "0.2", "--suspend")
    assert plugin.find("cities", "harbour")["spec"] == {"pool": 1000.3, "suspend": True}
