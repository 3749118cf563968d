"""What the real API server accepts and refuses, and in what words."""

import json

import pytest

from grantry.api.kinds import RESOURCES
from hack.layout import ROOT
from tests.support import city as the
from tests.support.cluster import KubectlError

METRIC = {"name": "size", "path": "size"}


def dry_run(kube, manifest):
    return json.loads(kube.kubectl("create", "--dry-run=server", "-ojson", "-f-", stdin=json.dumps(manifest)))


@pytest.fixture(scope="module")
def anywhere(cluster):
    return cluster.within("default")


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (the.city(pool=-1), "spec.pool in body should be greater than or equal to 0"),
        (the.city(pool=1e30), "spec.pool in body should be less than or equal to"),
        (the.city(pool="$100"), "spec.pool in body must be of type number"),
        (the.city(poool=1), 'unknown field "spec.poool"'),
        (the.city(review={"reputation": "Visible"}), "Visible reputation needs a lotteryBand above 0"),
        (the.city(review={"judges": [{"name": "mayor", "question": "Why?"}]}), "kept for mayorReviews"),
        (
            the.lab(investigators=[{"name": "a", "role": "Genius"}]),
            'supported values: "Maverick", "Follower", "Skeptic"',
        ),
        (the.lab(investigators=[{"name": "a", "role": "Skeptic"}] * 2), "Duplicate value"),
        (the.lab(city="Harbour"), "must be the name of an object"),
        (the.task(files={"configMap": "a", "bundle": "0" * 64}), "give one of configMap, bundle and path"),
        (the.task(files={"bundle": "latest"}), "must be a SHA-256"),
        (the.call(horizon="2 days"), "must be a duration above zero, such as 90s, 1h30m or 7d"),
        (the.call(horizon="0h"), "must be a duration above zero"),
        (the.call(horizon="1h\n"), "must be a duration above zero"),
        (the.call(budget=0), "spec.budget in body should be greater than 0"),
        (the.call(deliberationBudget=10.5), "deliberationBudget is part of budget"),
        (the.call(labs=["a"], labSelector={}), "give labs or labSelector, not both"),
        (the.call(brief="x" * 20_001), "may not be more than 20000"),
        (the.proposal("p", decision="Decline"), "a decline needs an argument"),
        (the.proposal("p", limits=None), "a proposal needs a method and limits"),
        (the.grant("g", limits={"memory": "8GB"}), "must be a size above zero, such as 512Mi or 16Gi"),
        (the.grant("g", brief=None), "a grant needs a task or, for open-ended work, a brief"),
        (the.grant("g", runTemplate={"agent": {"type": "Command"}}), "command goes with type Command"),
        (the.task(subtasks=[{"name": "s", "metrics": [METRIC]}]), "at least one sub-task must be primary"),
        (
            the.task(subtasks=[{"name": "s", "primary": True, "metrics": [METRIC]}]),
            "needs a baseline and a reference",
        ),
        (
            the.task(grader={"command": ["g"], "files": {"path": "/grader"}}),
            "cannot be in the image that the agent works in",
        ),
    ],
)
def test_bad_input_is_refused_in_plain_words(anywhere, manifest, words):
    with pytest.raises(KubectlError) as refusal:
        dry_run(anywhere, manifest)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    "manifest",
    [
        the.city(),
        the.lab(),
        the.call(),
        the.proposal("p"),
        the.grant("g"),
        the.task(),
        the.resource("ResearchRun", "r", {"grant": "g"}),
    ],
    ids=lambda manifest: manifest["kind"],
)
def test_the_server_and_the_models_agree_on_defaults(anywhere, manifest):
    (model,) = (each for each in RESOURCES if each.__name__ == manifest["kind"])
    assert model.model_validate(dry_run(anywhere, manifest)).spec == model.model_validate(manifest).spec


def test_every_example_is_accepted(anywhere):
    for flag, pattern in (("--filename", "*.yaml"), ("--kustomize", "*/kustomization.yaml")):
        found = list((ROOT / "examples").glob(pattern))
        assert found
        for file in found:
            anywhere.kubectl(
                "create", "--dry-run=server", flag, file if flag == "--filename" else file.parent
            )


def test_a_spec_freezes_once_it_is_funded_except_the_mayors_fields(kube):
    kube.apply(the.call(maxGrant=5), the.visitors())
    kube.patch("call", "thrift", {"spec": {"brief": "Second thoughts.", "budget": 9}})
    kube.apply(the.city())
    kube.wait("call", "thrift", "Open")
    for change, words in [
        ({"brief": "Third thoughts."}, "spec.brief: Invalid value: .*cannot change once the call has opened"),
        ({"maxGrant": None}, "spec.maxGrant"),
        ({"task": "pebbles"}, "spec.task"),
        ({"budget": 8.5}, "may only be raised"),
    ]:
        with pytest.raises(KubectlError, match=words):
            kube.patch("call", "thrift", {"spec": change})
    kube.patch("call", "thrift", {"spec": {"budget": 9.5, "holdAward": True, "horizon": "2d"}})
