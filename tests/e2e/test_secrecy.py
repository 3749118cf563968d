"""Who was told what, read from the gateway's own transcripts."""

import json
import re
from dataclasses import dataclass

from grantry.money.amounts import micros
from tests.support import city as the
from tests.support.city import at_rest
from tests.support.plugin import grantry

AUTHORS = the.lab("alder", [{"name": "swift", "role": "Follower"}])
RIVALS = the.lab(
    "birch",
    [{"name": "quail", "role": "Maverick"}, {"name": "rook", "role": "Skeptic", "riskTolerance": 0.9}],
)
PAPER = "first-swift-0"
# An agent that tells its model all that the library will give it.
READER = f"""
import json, os, urllib.error, urllib.request
base = os.environ["OPENAI_BASE_URL"].removesuffix("/v1")
def get(path, body=None):
    headers = {{"x-api-key": os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"}}
    try:
        return urllib.request.urlopen(urllib.request.Request(base + path, body, headers)).read().decode()
    except urllib.error.HTTPError as error:
        return str(error.code)
found = [get("/library/" + path) for path in ("search", "search?q=baseline", "papers/{PAPER}")]
messages = [{{"role": "user", "content": "The library says: " + " ".join(found)}}]
asked = {{"model": os.environ["GRANTRY_MODEL"], "messages": messages, "max_tokens": 50}}
get("/v1/chat/completions", json.dumps(asked).encode())
"""
_STORED = """
with purses as (
    select a.id, top.name as payer, lab from accounts a join accounts top on top.id = a.path[2]
    left join proposals on grant_id = a.path[3] where a.namespace = '{}' and a.kind = 'purse'
)
select json_build_array(
    (select json_agg(json_build_array(purse_id, hash, parent, convert_from(data, 'UTF8')::json))
     from transcript_links join purses on id = purse_id),
    (select json_agg(json_build_array(purse_id, payer, lab, options, conversation))
     from transcripts join purses on id = purse_id))
"""


@dataclass
class Request:
    payer: str  # the call or the errand
    shape: str  # of the answer, or "Run"
    lab: str | None  # on whose behalf
    text: str  # the whole request, its schema included


def _strings(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    return " ".join(map(_strings, value)) if isinstance(value, list) else str(value)


def requests(kube):
    links, exchanges = json.loads(the.sql(kube, _STORED.format(kube.namespace)))
    stored = {(purse, link): (parent, data) for purse, link, parent, data in links}

    def chain(purse, link):
        return [*chain(purse, stored[purse, link][0]), stored[purse, link][1]] if link else []

    found = []
    for purse, payer, lab, options, conversation in exchanges:
        fields, said = chain(purse, options), _strings(chain(purse, conversation))
        shape = re.search(r'"name": "(\w+)", "strict"', json.dumps(fields))
        me = re.search(r'## You\n<data>[^<]*"lab": "([^"]+)"', said)
        found.append(
            Request(payer, "Run" if lab else shape[1], lab or (me and me[1]), _strings(fields) + said)
        )
    return found


def hear(kube, call, **spec):
    """Both labs answer, and only quail is funded. Returns once its run and everyone's memory have spoken."""
    kube.apply(
        the.call(
            call, agent={"type": "Command", "command": ["python3", "-c", READER]}, holdAward=True, **spec
        )
    )
    kube.wait("call", call, the.because("AwardHeld"))
    vetoes = [{"proposal": f"{call}-{name}", "score": 0} for name in ("swift", "rook")]
    reviews = [*vetoes, {"proposal": f"{call}-quail", "score": 100}]
    kube.patch(
        "call", call, {"spec": {"holdAward": None, "mayorReviews": reviews, "review": {"minimumScore": 65}}}
    )
    kube.wait("researchrun", f"{call}-quail-0", lambda run: run["status"]["spent"]["model"] > 0, timeout=300)
    kube.wait("city", the.CITY, lambda city: city["status"]["memory"]["reason"] == "UpToDate")


def test_judges_are_blind_and_no_lab_sees_a_result_before_the_conference(kube):
    kube.apply(the.city(conferences={"every": "365d"}), AUTHORS, RIVALS, the.call("first", labs=["alder"]))
    kube.wait("call", "first", "Completed", timeout=300)
    abstract = json.loads(grantry(kube, "papers", "show", PAPER, "-ojson"))["abstract"]
    assert re.search(r"[0-9]\.[0-9]{4}", abstract)  # a measurement, which nobody could say unprompted

    def told_of_the_result(asked, lab):
        knowing = (each for each in asked if any(sign in each.text for sign in (PAPER, abstract)))
        return {each.shape for each in knowing if each.lab == lab}

    def told_of_an_author(asked, call):
        judges = [each for each in asked if (each.payer, each.shape) == (call, "Assessment")]
        assert len(judges) == 9
        return sum(bool(re.search("alder|birch|swift|quail|rook", each.text)) for each in judges)

    hear(kube, "second")
    before = requests(kube)
    assert {each.shape for each in before if each.lab == "birch"} >= {"Response", "KnowledgeBase", "Run"}
    assert told_of_the_result(before, "birch") == set()
    assert told_of_the_result(before, "alder") >= {"Response", "KnowledgeBase"}
    assert kube.get("proposal", "second-swift")["spec"]["cites"] == [PAPER]  # whose name has its author's
    assert told_of_an_author(before, "second") == 0

    proposals = [each for each in kube.list("proposals") if each["spec"]["call"] == "second"]
    methods = {each["spec"]["method"] for each in proposals}
    reasons = {review["rationale"] for each in proposals for review in each["status"]["reviews"]} - {""}

    def told_of_a_score(asked):
        return any(each in asked.text for each in ('"score":', *reasons))

    judges = [each for each in before if each.shape == "Assessment"]
    assert len(methods) == 3 and {sum(method in each.text for method in methods) for each in judges} == {1}
    assert not any(map(told_of_a_score, judges))
    assert any(told_of_a_score(each) for each in before if each.shape == "KnowledgeBase")

    # The controls: the same searches find the result after a conference, and the author when it is Visible.
    assert "Conference 1 was held" in grantry(kube, "conference", "hold")
    assert PAPER in grantry(kube, "conference", "show")
    hear(kube, "third", review={"reputation": "Visible", "lotteryBand": 1})
    after = requests(kube)
    assert told_of_the_result(after, "birch") >= {"ConferenceNotes", "Response", "KnowledgeBase", "Run"}
    assert told_of_an_author(after, "third") == 9
    assert kube.get("proposal", "third-rook")["spec"]["verifies"] == PAPER
    assert f"Read {PAPER}" in grantry(kube, "investigator", "birch/rook")

    for call in ("second", "third"):
        kube.delete("call", call)
    at_rest(kube)
    accounts = json.loads(grantry(kube, "ledger", "--depth=1", "-ojson"))["accounts"]
    errands = {each["name"]: micros(each["spent"]) for each in accounts if each["kind"] == "errand"}
    assert (
        errands["harbour/conference-1"]
        == micros(kube.get("city", the.CITY)["status"]["conferences"]["spent"])
        > 0
    )
    assert errands["harbour/memory"] > 0
