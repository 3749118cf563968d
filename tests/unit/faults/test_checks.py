"""Each check passes honest evidence, and fails when one tally in it is doctored."""

from collections import Counter
from datetime import UTC, datetime
from random import Random

import pytest

from grantry.manifests import names
from hack.rehearsal.moods import Bill
from tests.faults import checks
from tests.faults.evidence import Account, Books, Charge, Evidence, Limits, Loss, Pod
from tests.faults.rounds import FAULTS, decks
from tests.support import city as the

RUN = "solo-1-0"
ANSWERED = Charge("hold a", 4, "model", 100, RUN)
CUT_OFF = Charge("hold b", 4, "estimated", 700, RUN)
COMPUTE = Charge("attempt/1", 3, "compute", 250, job="agent-0", seconds=20)
SAID = [
    "2030-01-01 00:00:01,000 lead: agent 'python3'",
    *("asks", "model 200", "proxy 403", "asks", "model 0"),
    "2030-01-01 00:00:19,000 Stopped: Finished ''",
]


def text(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def pod(job="agent-0", started=100, ended=120, said=SAID):
    labels = {
        names.GRANT: "solo-1",
        names.RUN: RUN,
        names.STAGE: "agent",
        "batch.kubernetes.io/job-name": job,
    }
    state = {"terminated": {"startedAt": text(started), "finishedAt": text(ended)}}
    raw = {
        "metadata": {"name": f"{job}-pod", "labels": labels, "creationTimestamp": text(started)},
        "spec": {"containers": [{"resources": {}}]},
        "status": {"startTime": text(started), "containerStatuses": [{"state": state}]},
    }
    return Pod(raw, deadline=300, seen_ended=ended + 0.5, lines=[(started + 1, line) for line in said])


def bill(number, at=105):
    said = f"Receipt {RUN} pod {number}"
    return Bill(at=at, caller="gateway", said=said, mood="calm", prompt_tokens=20, completion_tokens=20)


def having(kind, name, spec=None, **status):
    return the.resource(kind, name, spec or {}) | {"status": status}


def city(available=0.99895, spent=0.00105, reason="Active"):
    amounts = {"pool": 1, "available": available, "reserved": 0, "spent": spent}
    return having(
        "City",
        "c",
        phase="Active",
        credit=amounts,
        conditions=[{"type": "Ready", "reason": reason, "message": ""}],
    )


@pytest.fixture
def seen():
    books = Books(
        at=200,
        accounts=[
            Account(1, None, "city", "c", "Open", 1_000_000, 0, 0),
            Account(2, 1, "run", RUN, "Closed", 5000, 0, 0),
            Account(3, 2, "purse", "compute", "Closed", 4000, 250, 0),
            Account(4, 2, "purse", "model", "Closed", 1000, 800, 0),
        ],
        charges={ANSWERED, CUT_OFF, COMPUTE},
        commands=Counter({("agent-0", "python3"): 1}),
        refusals=Counter({RUN: 1}),
        concluded={RUN},
    )
    objects = [city(), having("ResearchRun", RUN, phase="Completed")]
    return Evidence(objects, books, [bill(0), bill(1)], [pod()], {RUN: Limits(300, 1000)})


def recharge(seen, charge, **changes):
    seen.books.charges ^= {charge, charge._replace(**changes)}


def rebook(seen, index, **changes):
    seen.books.accounts[index] = seen.books.accounts[index]._replace(**changes)


def lose(seen, **fields):
    seen.loss = Loss(**fields)


DOCTORED = {
    "should have spent 800": lambda seen: rebook(seen, 3, spent=799),
    "does not add up": lambda seen: seen.objects.append(city(available=1)),
    "and then the ledger had": lambda seen: seen.objects.append(city(available=0.5, spent=0.5)),
    "the provider never gave": lambda seen: seen.bills.clear(),
    "got answers worth [100, 100]": lambda seen: seen.bills.append(bill(2)),
    "holds and estimates of [99]": lambda seen: recharge(seen, CUT_OFF, amount=99),
    "sent one request twice": lambda seen: seen.bills.append(bill(0)),
    "was charged 3 times": lambda seen: seen.books.charges.add(CUT_OFF._replace(key="hold c")),
    "never had a pod": lambda seen: seen.pods.clear(),
    "was billed 251 for 20 s": lambda seen: recharge(seen, COMPUTE, amount=251),
    "lived at most": lambda seen: recharge(seen, COMPUTE, seconds=22),
    "and was billed 249": lambda seen: recharge(seen, COMPUTE, amount=249),
    "has spent or given out 1050": lambda seen: rebook(seen, 0, limit=1049),
    "has spent or given out 2000000": lambda seen: rebook(seen, 1, limit=2_000_000, state="Open"),
    "on a budget of 199": lambda seen: seen.limits.update({RUN: Limits(300, 199)}),
    "had pods for 20 s of 9 s": lambda seen: seen.limits.update({RUN: Limits(9, 1000)}),
    "was funded twice": lambda seen: seen.books.accounts.append(seen.books.accounts[1]._replace(id=5)),
    "has two grants": lambda seen: seen.objects.extend(having("Grant", n, {"proposal": "p"}) for n in "ab"),
    "agent-0 had two pods": lambda seen: seen.pods.append(pod()),
    "was billed twice": lambda seen: seen.books.charges.add(COMPUTE._replace(key="attempt/2")),
    "two pods at once": lambda seen: seen.pods.append(pod("agent-1", 90, 101, [])),
    "and ran again": lambda seen: seen.pods.append(pod("agent-1", 130, 140, [])),
    "the journal has lost": lambda seen: seen.earlier.charges.add(ANSWERED._replace(key="hold z")),
    "no transcript": lambda seen: recharge(seen, ANSWERED, transcribed=False),
    "and recorded 0": lambda seen: seen.books.refusals.clear(),
    "lacks the command 'python3'": lambda seen: seen.books.commands.clear(),
    "the conclusion of": lambda seen: seen.books.concluded.clear(),
    "nobody expected": lambda seen: seen.objects.append(city(reason="InternalError")),
    "failed as WorkspaceLost": lambda seen: seen.objects[1]["status"].update(
        phase="Failed", stopReason="WorkspaceLost"
    ),
    "failed as Forgotten": lambda seen: seen.objects[1]["status"].update(
        phase="Failed", stopReason="Forgotten"
    ),
    "0 was booked as lost, and not 5": lambda seen: lose(seen, amount=5),
    "the loss includes it": lambda seen: lose(seen, books=Books(charges={COMPUTE}), counted_at=150),
    "may have spent the loss": lambda seen: lose(seen, grants={"solo-1"}, frozen_at=90),
    f"the run {RUN} was funded twice": lambda seen: lose(
        seen, books=Books(accounts=seen.books.accounts[1:2])
    ),
}
STUCK = {
    "is Grading": lambda seen: seen.objects[1]["status"].update(phase="Grading"),
    "is Completed": lambda seen: seen.objects[1]["metadata"].update(deletionTimestamp=text(150)),
    "shows 1000 spent": lambda seen: seen.objects.append(city(spent=0.001)),
    "is not closed": lambda seen: rebook(seen, 1, state="Stopping"),
    "not been let go": lambda seen: seen.pods[0].raw["metadata"].update(finalizers=[names.FINALIZER]),
    "not been billed": lambda seen: seen.books.charges.remove(COMPUTE),
}
THAWED = {
    "has been forgotten": lambda seen: seen.objects.pop(),
    "is not frozen": lambda seen: seen.objects.append(city()),
    "the ledger has 250 spent": lambda seen: rebook(seen, 3, spent=0),
    "from the older ledger": lambda seen: seen.books.accounts.append(seen.books.accounts[1]._replace(id=5)),
    "started in a frozen city": lambda seen: seen.pods.append(pod("agent-1", 160, 170)),
    "asked by a frozen city": lambda seen: seen.bills.append(bill(2, at=160)),
}


@pytest.mark.parametrize(
    ("find", "cases", "complaint"),
    [(checks.violations, DOCTORED, each) for each in DOCTORED]
    + [(checks.unfinished, STUCK, each) for each in STUCK],
)
def test_doctored_evidence_is_a_violation(seen, find, cases, complaint):
    assert not list(find(seen))
    cases[complaint](seen)
    assert complaint in "\n".join(find(seen))


@pytest.mark.parametrize("complaint", THAWED)
def test_a_city_on_an_older_ledger_must_be_frozen(seen, complaint):
    seen.objects[0], older = city(reason="LedgerBehind"), Books(accounts=list(seen.books.accounts))
    before = list(seen.objects)
    assert not list(checks.thawed(seen, older, before, still_since=150))
    THAWED[complaint](seen)
    assert complaint in "\n".join(checks.thawed(seen, older, before, still_since=150))


def test_what_happened_after_the_books_were_read_is_not_held_against_them(seen):
    seen.bills.append(bill(2, at=201))
    seen.pods[0].lines.append((201, "proxy 403"))
    assert not [*checks.model_charges_match_the_provider(seen), *checks.acknowledged_records_are_kept(seen)]


@pytest.mark.parametrize(
    ("first", "second", "enough"), [(263, 112, True), (263, 111, False), (262, 112, False)]
)
def test_a_runs_price_is_rounded_up_once_however_many_pods_share_it(seen, first, second, enough):
    """At 12.5 a second, 21 s and 9 s each round up, and the 30 s that were set aside do not."""
    seen.pods[:] = pod("agent-0", 100, 121), pod("agent-1", 130, 139)
    seen.books.charges = {
        COMPUTE._replace(amount=first, seconds=21),
        COMPUTE._replace(key="attempt/2", job="agent-1", amount=second, seconds=9),
    }
    assert (not list(checks.compute_charges_match_the_pods(seen))) == enough


def test_a_seed_deals_the_same_decks_and_a_whole_deck_has_every_fault():
    dealt = decks(Random(7), 120)
    assert dealt == decks(Random(7), 120) != decks(Random(8), 120)
    assert [len(deck) for deck in dealt] == [50, 50, 20]
    assert set(dealt[0]) == FAULTS.keys()
