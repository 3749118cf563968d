"""The Proposals, Grants and ResearchRuns that the operator makes, and its Events."""

from datetime import datetime

from grantry.api.call import Call
from grantry.api.fields import Model
from grantry.api.grant import Grant, GrantSpec, RunTemplate
from grantry.api.proposal import Proposal, ProposalSpec
from grantry.api.resource import API_VERSION, Resource
from grantry.api.run import ResearchRun, RunSpec
from grantry.manifests import names
from grantry.money.amounts import dollars
from grantry.protocol.json import Json
from grantry.society.decisions import Submission

_EVENT_LENGTH = 1024


def _reference(resource: Resource) -> Json:
    kind = type(resource).__name__
    return {"apiVersion": API_VERSION, "kind": kind, "name": resource.name, "uid": resource.metadata.uid}


def _child(kind: type[Resource], name: str, owner: Resource, labels: dict[str, str], spec: Model) -> Json:
    metadata = {
        "name": name,
        "namespace": owner.namespace,
        "labels": labels,
        "ownerReferences": [_reference(owner) | {"controller": True}],
        "finalizers": [] if kind is Proposal else [names.FINALIZER],
    }
    return {"apiVersion": API_VERSION, "kind": kind.__name__, "metadata": metadata, "spec": spec.to_json()}


def _call_labels(call: Call, submission: Submission, grant: str | None = None) -> dict[str, str]:
    lab = submission.applicant.lab
    return names.labels(
        {names.CITY: call.spec.city, names.CALL: call.name, names.LAB: lab, names.GRANT: grant}
    )


def grant_labels(grant: Grant, run: str | None = None) -> dict[str, str]:
    inherited = {key: grant.metadata.labels.get(key) for key in (names.CALL, names.LAB)}
    own = {names.HOME: grant.namespace, names.CITY: grant.spec.city, names.GRANT: grant.name, names.RUN: run}
    return names.labels(inherited | own)


def made_by_operator(resource: Resource) -> bool:
    return resource.metadata.labels.get(names.MANAGED_BY) == names.MANAGER


def proposal(call: Call, submission: Submission) -> Json:
    author = submission.applicant
    spec = ProposalSpec(
        call=call.name, lab=author.lab, investigator=author.investigator, **dict(submission.answer)
    )
    return _child(Proposal, submission.name, call, _call_labels(call, submission), spec)


def grant(call: Call, submission: Submission, name: str, budget: int) -> Json:
    spec = GrantSpec(
        city=call.spec.city,
        task=call.spec.task,
        brief=call.spec.brief,
        environment=call.spec.environment,
        proposal=submission.name,
        budget=dollars(budget),
        run_template=RunTemplate(limits=submission.limits, agent=call.spec.agent),
    )
    return _child(Grant, name, call, _call_labels(call, submission, name), spec)


def run(owner: Grant, index: int) -> Json:
    name = names.fitted(f"{owner.name}-{index}", names.NAME_LENGTH)
    return _child(ResearchRun, name, owner, grant_labels(owner, name), RunSpec(grant=owner.name, seed=index))


def event(about: Resource, reason: str, message: str, now: datetime, *, warning: bool) -> Json:
    moment = now.strftime("%Y-%m-%dT%H:%M:%SZ")
    return {
        "metadata": {"generateName": f"{names.fitted(about.name, 56)}-", "namespace": about.namespace},
        "involvedObject": _reference(about) | {"namespace": about.namespace},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": message[:_EVENT_LENGTH],
        "source": {"component": names.MANAGER},
        "firstTimestamp": moment,
        "lastTimestamp": moment,
        "count": 1,
    }
