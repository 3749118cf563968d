import json

import pytest

from grantry.api.city import City
from grantry.cli.session import Session
from grantry.cli.verbs.status.following import Selection, changes, fill
from grantry.kube.wire import ApiError


def city(name, phase="Active"):
    metadata = {"name": name, "namespace": "a", "resourceVersion": "2"}
    return {"metadata": metadata, "spec": {"pool": 1}, "status": {"phase": phase}}


def listing(*items):
    return {"metadata": {"resourceVersion": "1"}, "items": items}


class Script:
    """An API server's answers, in order."""

    def __init__(self, *answers):
        self.answers = iter(answers)

    def request(self, *_, **query):
        if isinstance(answer := next(self.answers), Exception):
            raise answer
        return answer

    def open(self, *_, **query):
        text = "".join(json.dumps({"type": kind, "object": raw}) + "\n" for kind, raw in self.request())
        return (text[at : at + 50].encode() for at in range(0, len(text), 50))


def test_a_watch_outlasts_an_outage_and_a_gap_and_ends_on_a_refusal(monkeypatch):
    monkeypatch.setattr("grantry.cli.verbs.status.following._PAUSE", 0)
    session = Session("a")
    session.api = Script(
        ApiError(400, "field label not supported"),
        listing(city("first"), city("idle", "Suspended")),
        ApiError(0, "away"),
        listing(city("lost-in-the-gap")),
        [("ERROR", {"code": 410})],
        listing(city("kept"), city("deleted"), city("stopped")),
        [("ADDED", city("new")), ("DELETED", city("deleted")), ("MODIFIED", city("stopped", "Suspended"))],
        ApiError(403, "forbidden"),
    )
    selection = Selection(session, City, "status.phase!=Suspended")
    fill([selection])
    assert [each.name for each in selection.found] == ["first"]
    with pytest.raises(ApiError, match="forbidden"):
        list(changes([selection]))
    assert ([each.name for each in selection.found], selection.outage) == (["kept", "new"], None)
