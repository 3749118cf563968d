"""`make demo-campaign`'s three calls, and what the library keeps of them."""

import json

from hack.demo import campaign, stage
from tests.support.city import at_rest


def test_skeptics_dispute_a_paper_and_a_call_that_cites_it_settles_the_matter(kube, tmp_path):
    def read(name):
        return json.loads(stage.plugin(kube.namespace, "papers", "show", name, "--output=json"))

    def losses(paper):
        return [each["value"] for each in paper["evidence"]]

    done = campaign.conduct(kube.namespace)
    assert done.standings == ["Disputed", "Confirmed"]
    assert "disagree" in done.calls[2].call.spec.brief and done.subject in done.calls[2].call.spec.cites

    # Each verdict is what its own run measured: the baseline's loss, then the method's.
    checks = {each["lab"]: read(each["name"]) for each in read(done.subject)["verifications"]}
    assert {lab: each["verification"] for lab, each in checks.items()} == {
        "repeaters": "Confirmed",
        "breakers": "Refuted",
        "surveyors": "Confirmed",
    }
    assert losses(checks["repeaters"])[1] < losses(checks["repeaters"])[0]
    assert losses(checks["breakers"])[1] > losses(checks["breakers"])[0]
    assert set(losses(checks["repeaters"])).isdisjoint(losses(read(done.subject)))

    kube.wait("researchrun", done.subject, lambda run: run["status"]["paper"]["standing"] == "Confirmed")
    kube.wait("lab", "descent", lambda lab: lab["status"]["investigators"][0]["reputation"] == 0.75)
    (rook,) = kube.get("lab", "breakers")["status"]["investigators"]
    assert rook["reputation"] == 0.667 and rook["contributions"]["Verification"] == 1
    at_rest(kube, "campaign")

    kube.delete("call", "explore")
    assert kube.get("researchrun", done.subject) is None
    assert sorted(read(done.subject)["citedBy"]) == sorted(each["name"] for each in checks.values())
    stage.plugin(kube.namespace, "papers", "code", done.subject, str(tmp_path / "code"))
    assert "LEARNING_RATE = 0.08" in (tmp_path / "code/experiment.py").read_text()
