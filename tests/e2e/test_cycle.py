"""Calls, from `kubectl apply` to a graded and audited result."""

import pytest

from grantry.money.amounts import micros
from hack.layout import ROOT
from tests.support import city as the
from tests.support.city import at_rest, because, credit, message
from tests.support.cluster import KubectlError, condition, phase

EXAMPLES = [ROOT / "examples/city.yaml", ROOT / "examples/call.yaml"]


def test_a_call_applied_before_its_city_runs_to_the_end(kube):
    kube.apply(EXAMPLES[1])
    assert "harbour" in message(kube.wait("call", "fewer-steps", because("CityNotFound")))
    kube.apply(EXAMPLES[0])
    done = kube.wait("call", "fewer-steps", "Completed", timeout=300)

    counts = {"invited": 3, "proposed": 2, "declined": 1, "scored": 2, "funded": 2, "settled": 2}
    assert done["status"]["counts"] == counts
    assert condition(done, "Ready")["status"] == "True"
    proposals = {each["spec"]["investigator"]: each for each in kube.list("proposals")}
    assert phase(proposals["crane"]) == "Declined" and proposals["crane"]["spec"]["argument"]
    reviews = proposals["swift"]["status"]["reviews"]
    assert [each["judge"] for each in reviews] == ["method", "value", "boldness"]
    assert proposals["swift"]["status"]["score"] == pytest.approx(
        sum(each["score"] for each in reviews) / 3, abs=1e-4
    )

    runs = kube.list("researchruns", "grantry.dev/call=fewer-steps,grantry.dev/lab=training")
    assert [(phase(run), run["status"]["verdict"], run["status"]["cleared"]) for run in runs] == 2 * [
        ("Completed", "PASS", True)
    ]
    spent = sum(micros(run["status"]["spent"]["total"]) for run in runs) + micros(
        done["status"]["deliberationSpent"]
    )
    assert credit(done) == {"reserved": 0, "spent": spent, "returned": micros(20) - spent}
    assert at_rest(kube) == spent
    won = kube.get("lab", "training")["status"]["creditWon"]
    assert micros(won) == sum(micros(each["spec"]["budget"]) for each in kube.list("grants"))
    assert {"Deliberating", "Awarded", "Completed"} <= {each["reason"] for each in kube.list("events")}

    # The papers are in the library now, where another lab's skeptic finds something to test.
    kube.apply(the.lab("doubters", [{"name": "rook", "role": "Skeptic"}]))
    kube.apply(the.call("again", labs=["doubters"], holdAward=True))
    assert kube.wait("proposal", "again-rook", "Scored")["spec"]["verifies"] in {
        run["metadata"]["name"] for run in runs
    }

    rejected = runs[0]["metadata"]["name"]
    kube.patch(
        "researchrun",
        rejected,
        {"spec": {"ruling": {"decision": "Reject", "reason": "Tuned on the test set."}}},
    )
    kube.wait("researchrun", rejected, lambda run: run["status"]["cleared"] is False)
    kube.wait(
        "lab",
        "training",
        lambda lab: min(each["reputation"] for each in lab["status"]["investigators"]) == 0.167,
    )


def test_external_answers_a_mayors_review_and_a_held_award(kube):
    kube.apply(the.proposal("early"), the.call(holdAward=True, maxGrant=5), the.city())
    kube.apply(the.visitors("wren", "finch", "lark", "tern"), the.proposal("forged", "nobody"))
    assert "visitors/finch" in message(kube.wait("call", "thrift", because("AwaitingAnswers")))
    kube.wait("proposal", "forged", because("NotInvited"))

    kube.apply(the.proposal("dear", "tern"))  # under the wrong name, which another then takes
    kube.wait("proposal", "dear", because("Submitted"))
    kube.delete("proposal", "dear")
    kube.apply(
        the.proposal("dear", "lark", limits={"gpus": 8, "duration": "9h"}), the.proposal("second", "finch")
    )
    kube.apply(the.proposal("twice"))
    kube.patch("call", "thrift", {"spec": {"responseWindow": "1s"}})
    held = kube.wait("call", "thrift", because("AwardHeld"))
    assert held["status"]["unanswered"] == ["visitors/tern: withdrawn"]
    assert not kube.list("grants")
    with pytest.raises(KubectlError, match="cannot change once the proposal is scored"):
        kube.patch("proposal", "early", {"spec": {"method": "Something else."}})

    kube.delete("proposal", "early")  # nor can it be rewritten now that its scores are known
    kube.apply(the.proposal("early", method="Something else."))
    kube.wait("proposal", "early", "Scored")

    kube.patch("call", "thrift", {"spec": {"mayorReviews": [{"proposal": "earlyy", "score": 0}]}})
    assert "earlyy" in message(kube.wait("call", "thrift", because("ProposalNotFound")))
    panel = kube.get("proposal", "second")["status"]["score"]
    reviews = [
        {"proposal": "early", "score": 0, "comment": "Done before."},
        {"proposal": "second", "score": 100},
    ]
    kube.patch(
        "call",
        "thrift",
        {"spec": {"mayorReviews": reviews, "holdAward": None, "review": {"minimumScore": panel}}},
    )
    kube.wait("call", "thrift", "Awarded")

    kube.apply(the.proposal("late", "tern"))
    kube.wait("proposal", "late", "Rejected")
    assert {
        each["metadata"]["name"]: condition(each, "Ready")["reason"] for each in kube.list("proposals")
    } == {
        "second": "Funded",
        "early": "BelowMinimum",
        "dear": "TooExpensive",
        "forged": "NotInvited",
        "twice": "AlreadyAnswered",
        "late": "TooLate",
    }
    assert kube.get("proposal", "second")["status"]["score"] == pytest.approx((3 * panel + 100) / 4, abs=1e-3)
    # Edits and retries paid for nothing twice: two proposals, three judges.
    paid = f"namespace = '{kube.namespace}' and name = 'deliberation' and journal.kind = 'model'"
    assert (
        the.sql(kube, f"select count(*) from journal join accounts a on a.id = account_id where {paid}")
        == "6"
    )

    # Deleting the call stops its work, bills what was used and frees the name.
    kube.wait("researchrun", "second-0")
    kube.delete("call", "thrift")
    assert not kube.list("grants") and not kube.list("researchruns")
    assert at_rest(kube) >= micros(held["status"]["deliberationSpent"]) > 0
    kube.apply(the.call(budget=7))
    assert credit(kube.wait("call", "thrift", "Open")) == {"reserved": micros(7), "spent": 0, "returned": 0}


def test_names_of_the_longest_legal_length(kube):
    city, lab, call, task = (".".join([letter * 63] * 4)[:253] for letter in "clkt")
    kube.apply(
        the.city(name=city),
        the.lab(lab, [{"name": "i" * 63, "role": "Follower"}], city=city),
        the.task(task),
        the.call(call, city=city, task=task),
    )
    assert kube.wait("call", call, "Completed", timeout=300)["status"]["counts"]["settled"] == 1
    assert [phase(run) for run in kube.list("researchruns")] == ["Completed"]
    assert at_rest(kube, city) > 0


@pytest.mark.parametrize(
    ("model", "fault"), [("malformed", "malformed"), ("refusing", "refused"), ("truncated", "cut short")]
)
def test_a_bad_answer_is_retried_and_shown_and_never_scored(kube, model, fault):
    bad = f"rehearsal-{model}"
    kube.apply(the.city(models={"investigator": bad, "judge": bad}), the.lab(), the.call(holdAward=True))
    stalled = kube.wait("call", "thrift", because("BadAnswer"))
    assert "training/swift: after 3 tries" in message(stalled) and fault in message(stalled)
    assert condition(stalled, "Stalled")["status"] == "True"

    kube.patch("city", the.CITY, {"spec": {"models": {"investigator": None}}})
    kube.wait("call", "thrift", lambda found: phase(found) == "Reviewing" and because("BadAnswer")(found))
    unscored = kube.get("proposal", "thrift-swift")
    assert (
        not unscored["status"]["reviews"] and "score" not in unscored["status"] and fault in message(unscored)
    )

    kube.patch("city", the.CITY, {"spec": {"models": {"judge": None}}})
    kube.wait("proposal", "thrift-swift", "Scored")


def test_a_call_waits_for_its_model_and_for_money_to_deliberate(kube):
    kube.apply(the.city(models={"investigator": "rehearsal-down"}), the.lab())
    kube.apply(the.call(holdAward=True, responseWindow="1s"))
    assert phase(kube.wait("call", "thrift", because("ModelUnavailable"))) == "Open"

    kube.patch("call", "thrift", {"spec": {"deliberationBudget": 0.0001}})
    kube.wait("call", "thrift", because("DeliberationBudgetSpent"))
    kube.patch("city", the.CITY, {"spec": {"models": {"investigator": None}}})
    kube.patch("call", "thrift", {"spec": {"deliberationBudget": 1}})
    assert kube.wait("call", "thrift", because("AwardHeld"))["status"]["counts"]["scored"] == 1
