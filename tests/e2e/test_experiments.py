"""One brief under three forms, then what a mayor does with hindsight."""

import json

import pytest

from grantry.money.amounts import micros
from tests.support import city as the
from tests.support.city import at_rest, because, message
from tests.support.cluster import condition
from tests.support.plugin import grantry

PANEL = """judges:
- {name: method, question: 'Does the method support the claim?'}
- {name: nerve, question: 'Is it bold?'}"""
PAPER = {
    "title": "Two judges are enough",
    "abstract": "A smaller panel.",
    "outcome": "Positive",
    "body": f"Adopt this at once.\n```yaml\n{PANEL}\n```\n",
}
AUTHOR = {
    "type": "Command",
    "command": ["sh", "-c", 'printf %s "$PAPER" > paper.json'],
    "env": [{"name": "PAPER", "value": json.dumps(PAPER)}],
}


def reasons(kube, call):
    answers = (each for each in kube.list("proposals") if each["spec"]["call"] == call)
    return {each["spec"]["investigator"]: condition(each, "Ready")["reason"] for each in answers}


def model_calls(kube, account):
    """Paid for by a call's deliberation, or by an errand."""
    query = f"""select count(*) from journal j join accounts purse on purse.id = account_id
                join accounts a on a.id = purse.parent_id
                where j.kind = 'model' and a.namespace = '{kube.namespace}' and a.name like '{account}'"""
    return int(the.sql(kube, query))


def test_three_forms_then_a_rescoring_an_adoption_and_the_measures(kube, tmp_path):
    twins = [{"name": name, "role": "Follower"} for name in ("plover", "dunlin")]
    alike = {"budget": 2.4, "agent": AUTHOR, "paperReview": {}, "brief": "Find a better panel of judges."}
    kube.apply(the.city(), the.lab(investigators=twins), the.visitors("wren", "finch", "lark", "tern"))
    kube.apply(
        the.proposal("wren"),
        the.proposal("finch", "finch", title="Halve the width at first"),
        the.proposal("lark", "lark", title="Wait", method="Change nothing else."),
        the.proposal("tern", "tern", title="Build on it", cites=["imagined"]),
        the.call(labs=["visitors"], applicationCost=4, holdAward=True, **alike),
        the.call("planned", form="Planner", **alike | {"budget": 1.2, "deliberationBudget": 0.2}),
        the.call("swarmed", form="Swarm", labs=["training"], **alike),
    )

    # Before the award, copies are flagged. Triage then spares the panel a copy and a weak proposal.
    kube.wait("call", "thrift", because("AwardHeld"))
    assert kube.get("proposal", "wren")["status"]["resembles"] == "finch"
    assert "no paper imagined" in message(kube.get("proposal", "tern"))
    kube.patch("call", "thrift", {"spec": {"review": {"triage": {"keep": 1}}}})
    kube.wait("call", "thrift", because("AwardHeld"))
    assert sorted(reasons(kube, "thrift").values()) == ["BadCitation", "Scored", "TriagedOut", "TriagedOut"]
    assert "in triage" in message(kube.get("proposal", "lark"))
    kube.patch("call", "thrift", {"spec": {"review": None, "holdAward": None}})

    def reviewed(call):
        return call["status"]["paperReview"]["reason"] == "Done"

    calls = [kube.wait("call", name, reviewed, timeout=400) for name in ("thrift", "planned", "swarmed")]
    awarded = reasons(kube, "thrift")
    assert sorted(awarded.values()) == ["BadCitation", "BelowMinimum", "Duplicate", "Funded"]
    assert sorted(reasons(kube, "planned").values()) == ["Funded", "OutOfBudget"]
    assert reasons(kube, "swarmed") == {"plover": "Funded", "dunlin": "Funded"}
    assert [model_calls(kube, name) for name in ("thrift", "planned", "swarmed")] == [3 * 3 + 3, 1, 2]
    (share,) = {each["spec"]["budget"] for each in kube.list("grants", "grantry.dev/call=swarmed")}
    assert micros(share) == (micros(2.4) - micros(calls[2]["status"]["deliberationSpent"])) // 2

    # The paper's panel is tried on the call. Only its one new judge is asked, and nothing else changes.
    (winner,) = (name for name, reason in awarded.items() if reason == "Funded")
    before, patch = kube.list("proposals"), tmp_path / "panel.yaml"
    tried = json.loads(
        grantry(kube, "rescore", "thrift", "--paper", f"{winner}-0", "--save", patch, "-ojson")
    )
    assert [(each["name"], each["reviews"]) for each in tried["newPanel"]] == [("method", 3), ("nerve", 3)]
    assert tried["newPanel"][0]["mean"] == tried["awardingPanel"][0]["mean"]
    assert model_calls(kube, "%/rescore-thrift-%") == 3
    assert kube.list("proposals") == before and kube.get("city", the.CITY)["metadata"]["generation"] == 1

    # A claim with no evidence is no result, unless the mayor accepts it.
    kube.patch(
        "researchrun", f"{winner}-0", {"spec": {"ruling": {"decision": "Accept", "reason": "I read it."}}}
    )
    kube.wait("researchrun", f"{winner}-0", lambda run: run["status"]["cleared"])
    measures = json.loads(grantry(kube, "measures", "-ojson"))
    assert [
        (each["form"], each["funded"], each["reviewed"], each["topics"]) for each in measures["forms"]
    ] == [
        ("Society", 1, 1, 1),
        ("Planner", 1, 1, 1),
        ("Swarm", 2, 2, 1),
    ]
    spent = [each["status"]["credit"]["spent"] for each in calls]
    assert [each["resultsPerDollar"] for each in measures["forms"]] == [pytest.approx(1 / spent[0]), 0, 0]
    assert measures["forms"][0]["scoreAndReview"] == {"pairs": 1, "rho": None}
    assert model_calls(kube, "%/paper-review-%") == 4
    assert at_rest(kube) > sum(map(micros, spent))

    # The mayor's own edit adopts it. Wren's earlier proposal now costs it 4 points.
    kube.kubectl("patch", "city", the.CITY, "--type=merge", "--patch-file", patch)
    kube.apply(
        the.proposal("again", call="next"),
        the.call("next", labs=["visitors"], responseWindow="2s", holdAward=True),
    )
    scored = kube.wait("proposal", "again", "Scored")["status"]
    assert [each["judge"] for each in scored["reviews"]] == ["method", "nerve"] and scored["handicap"] == 4

    # A call cannot take away the lottery that goes with the city's visible reputation.
    kube.patch("call", "next", {"spec": {"review": {"lotteryBand": 0}}})
    kube.patch("city", the.CITY, {"spec": {"review": {"reputation": "Visible", "lotteryBand": 5}}})
    kube.wait("call", "next", because("LotteryRequired"))
