"""Each check yields the violations that it finds in the evidence."""

import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction

from grantry.manifests.names import GRANT
from tests.faults.evidence import SOLO
from tests.support.city import credit
from tests.support.cluster import condition, phase

# The local cluster's prices, in micro-dollars.
INPUT_TOKEN, OUTPUT_TOKEN = 1, 4
MACHINE_HOUR, GPU_HOUR = 45_000, 2_000_000

DYING_SECONDS = 10  # a kubelet looks at deadlines now and then, and then gives a pod its grace period
STATUS_SECONDS = 2  # by which a charge that a City has counted is in its run's status too
FINAL = {"Completed", "Failed", "Settled", "Funded", "Rejected", "Declined"}


def _price(bill):
    return INPUT_TOKEN * bill.prompt_tokens + OUTPUT_TOKEN * bill.completion_tokens


def _worth(pod, seconds):
    return (MACHINE_HOUR + GPU_HOUR * pod.gpus) * Fraction(seconds) / 3600


def _payer(bill):
    return bill.said.split()[1] if bill.said.startswith(f"Receipt {SOLO}") else ""


def _grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


def _of_kind(seen, kind):
    return [each for each in seen.objects if each["kind"] == kind]


def _model_charges(seen):
    """By payer. Holds count, since each will be charged or found to have cost nothing."""
    charges = {each.key: each for books in seen.all_books for each in books.charges}
    asked = (each for each in charges.values() if each.key.startswith(("hold ", "overrun ")) and each.amount)
    return _grouped(asked, lambda charge: charge.payer)


def _billed(seen):
    """By Job. One that an acknowledged loss covers has a bill of 0 in the present books, or none."""
    charges = sorted((*seen.loss.books.charges, *seen.books.charges), key=lambda charge: charge.amount)
    return {each.job: each.amount for each in charges if each.kind == "compute"}


def _agent_pods(seen):
    """By run, oldest first."""
    pods = sorted((pod for pod in seen.pods if pod.is_agent), key=lambda pod: pod.created)
    return _grouped(pods, lambda pod: pod.run)


def balances_follow_the_journal(seen):
    charges = _grouped(seen.books.charges, lambda charge: charge.purse)
    for account in seen.books.accounts:
        held = sum(each.amount for each in charges[account.id] if each.kind == "held")
        spent = sum(each.amount for each in charges[account.id]) - held
        if (account.spent, account.held) != (spent, held):
            yield f"{account} should have spent {spent} and hold {held}"
    for city in _of_kind(seen, "City"):
        if "credit" in city.get("status", {}):
            shown = credit(city)
            if shown["available"] + shown["reserved"] + shown["spent"] != shown["pool"]:
                yield f"the City's credit does not add up to its pool: {shown}"
            if shown["spent"] > seen.books.spent:
                yield f"the City showed {shown['spent']} spent, and then the ledger had {seen.books.spent}"


def model_charges_match_the_provider(seen):
    bills, charges = _grouped(seen.bills, _payer), _model_charges(seen)
    for payer in bills.keys() | charges.keys():
        who = payer or "the rest of the city"
        exact = Counter(each.amount for each in charges[payer] if each.kind == "model")
        if invented := exact - Counter(map(_price, bills[payer])):
            yield f"{who} was charged for answers that the provider never gave: {dict(invented)}"
        served = Counter(_price(bill) for bill in bills[payer] if bill.at < seen.books.at)
        owed = sorted((served - exact).elements(), reverse=True)
        covers = sorted((each.amount for each in charges[payer] if each.kind != "model"), reverse=True)
        if any(price > cover for price, cover in itertools.zip_longest(owed, covers, fillvalue=0)):
            yield f"{who} got answers worth {owed} for holds and estimates of {covers}"


def requests_count_once(seen):
    for receipt in _repeated(bill.said for bill in seen.bills if _payer(bill)):
        yield f"the provider was sent one request twice: {receipt}"
    pods = _agent_pods(seen)
    for payer, charges in _model_charges(seen).items():
        # A pod that has not concluded may have one line still on its way to the log.
        asked = sum(len(pod.said("^asks$")) + (not pod.concluded()) for pod in pods[payer])
        if payer and len(charges) > asked:
            yield f"{payer} asked at most {asked} times, and was charged {len(charges)} times"


def compute_charges_match_the_pods(seen):
    """A run's price is rounded up once, so its last pod pays less by what the others were rounded up."""
    pods, rounded_up = {pod.job: pod for pod in seen.pods}, defaultdict(dict)
    for charge in (each for each in seen.books.charges if each.kind == "compute" and each.amount):
        if not (pod := pods.get(charge.job)):
            yield f"{charge.job} was billed, and never had a pod"
            continue
        rounded_up[pod.run, pod.is_agent][pod.job] = max(charge.amount - _worth(pod, charge.seconds), 0)
        if charge.amount > math.ceil(_worth(pod, charge.seconds)):
            yield f"{pod.name} was billed {charge.amount} for {charge.seconds} s"
        if charge.seconds > (longest := (pod.seen_ended or seen.books.at) - pod.started + 1):
            yield f"{pod.name} was billed for {charge.seconds} s, and lived at most {longest:.0f} s"
    billed = _billed(seen)
    for pod in seen.pods:
        lived = min(pod.last_alive - pod.started, pod.deadline)
        others = sum(amount for job, amount in rounded_up[pod.run, pod.is_agent].items() if job != pod.job)
        due = math.ceil(_worth(pod, lived) - others)
        if pod.worked and billed.get(pod.job, due) < due:
            yield f"{pod.name} lived {lived:.0f} s, worth {due}, and was billed {billed[pod.job]}"


def limits_hold(seen):
    children = _grouped(seen.books.accounts, lambda account: account.parent)

    def used(account):
        return account.spent + account.held + sum(map(used, children[account.id]))

    for account in seen.books.accounts:
        claims = (each.limit if each.state == "Open" else used(each) for each in children[account.id])
        if (taken := max(used(account), sum(claims))) > account.limit:
            yield f"{account} has spent or given out {taken}"
    for run, bills in _grouped(seen.bills, _payer).items():
        if run and (cost := sum(map(_price, bills))) > seen.limits[run].model:
            yield f"{run} had answers worth {cost} on a budget of {seen.limits[run].model}"
    for run, pods in _agent_pods(seen).items():
        lived = sum(pod.last_alive - pod.started for pod in pods if pod.worked)
        if lived > seen.limits[run].seconds + DYING_SECONDS:
            yield f"{run} had pods for {lived:.0f} s of {seen.limits[run].seconds} s"


def nothing_happens_twice(seen):
    """The campaign never uses a name again."""
    forgotten = (each for each in seen.loss.books.accounts if each.kind != "errand")
    for kind, name in _repeated(
        (a.kind, a.name) for a in (*seen.books.accounts, *forgotten) if a.kind != "purse"
    ):
        yield f"the {kind} {name} was funded twice"
    for proposal in filter(None, _repeated(each["spec"].get("proposal") for each in _of_kind(seen, "Grant"))):
        yield f"the proposal {proposal} has two grants"
    for job in _repeated(pod.job for pod in seen.pods):
        yield f"{job} had two pods"
    for job in filter(None, _repeated(each.job for each in seen.books.charges)):
        yield f"{job} was billed twice"
    for run, pods in _agent_pods(seen).items():
        for first, second in itertools.pairwise(pods):
            if second.created < first.last_alive:
                yield f"{run} had two pods at once: {first.name} and {second.name}"
            if first.concluded() and run not in seen.strayed.concluded:
                yield f"{run} concluded in {first.name}, and ran again in {second.name}"


def acknowledged_records_are_kept(seen):
    books = seen.books
    commands = sum((each.commands for each in seen.all_books), Counter())
    for charge in seen.earlier.charges - books.charges:
        if charge.kind != "held":
            yield f"the journal has lost {charge}"
    for charge in books.charges:
        if charge.kind == "model" and not charge.transcribed:
            yield f"there is no transcript of {charge}"
    for run, pods in _agent_pods(seen).items():
        refused = sum(len(pod.said("^proxy 403$", books.at)) for pod in pods)
        if refused > (recorded := sum(each.refusals[run] for each in seen.all_books)):
            yield f"the proxy refused {run} {refused} times, and recorded {recorded}"
        for pod in pods:
            for _, text in pod.acknowledged_commands(books.at) - commands:
                yield f"the record of {run} lacks the command {text!r}"
            if pod.concluded(books.at) and not any(run in each.concluded for each in seen.all_books):
                yield f"the conclusion of {run} is missing"


def nothing_fails_without_cause(seen):
    for each in seen.objects:
        if (ready := condition(each, "Ready")).get("reason") == "InternalError":
            yield f"{each['metadata']['name']} met an error that nobody expected: {ready['message']}"
    for run in _of_kind(seen, "ResearchRun"):
        name, reason = run["metadata"]["name"], run.get("status", {}).get("stopReason")
        excuses = {
            "TimeLimit": True,
            "WorkspaceLost": name in seen.homeless,
            "Forgotten": run["spec"].get("grant") in seen.loss.grants,
        }
        if phase(run) == "Failed" and not excuses.get(reason):
            yield f"{name} failed as {reason}: {condition(run, 'Ready').get('message')}"


def an_acknowledged_loss_counts_once(seen):
    loss = seen.loss
    if (
        booked := sum(each.amount for each in seen.books.charges if each.kind == "adjustment")
    ) != loss.amount:
        yield f"{booked} was booked as lost, and not {loss.amount}"
    counted = {
        each.job for each in loss.books.charges if each.job and each.at < loss.counted_at - STATUS_SECONDS
    }
    for charge in seen.books.charges:
        if charge.amount and charge.job in counted:
            yield f"{charge.job} was billed, though the loss includes it"
    for pod in seen.pods:
        if pod.label(GRANT) in loss.grants and pod.created > loss.frozen_at:
            yield f"{pod.name} was started for a grant that may have spent the loss"


ALWAYS = (
    balances_follow_the_journal,
    model_charges_match_the_provider,
    requests_count_once,
    compute_charges_match_the_pods,
    limits_hold,
    nothing_happens_twice,
    acknowledged_records_are_kept,
    nothing_fails_without_cause,
    an_acknowledged_loss_counts_once,
)


def violations(seen):
    return [violation for check in ALWAYS for violation in check(seen)]


def unfinished(seen):
    """Some time after the last fault there must be nothing."""
    for each in seen.objects:
        name, ready = f"{each['kind']} {each['metadata']['name']}", condition(each, "Ready")
        lasting = each["kind"] in ("City", "Lab") and phase(each) == "Active"
        if "deletionTimestamp" in each["metadata"] or not (lasting or phase(each) in FINAL):
            yield f"{name} is {phase(each)}, {ready.get('reason')}: {ready.get('message')}"
        elif each["kind"] == "City" and (shown := credit(each)["spent"]) != seen.books.spent:
            yield f"{name} shows {shown} spent, and the ledger {seen.books.spent}"
    for account in seen.books.accounts:
        if account.kind != "city" and account.state != "Closed":
            yield f"{account} is not closed"
    billed = _billed(seen)
    for pod in seen.pods:
        if not pod.let_go:
            yield f"{pod.name} has not been let go"
        if pod.job not in billed and (pod.worked or pod.label(GRANT) not in seen.loss.grants):
            yield f"{pod.name} has not been billed"


def _history(objects):
    """What would be paid for a second time if it were forgotten."""
    ended = (each for each in objects if each["kind"] == "ResearchRun" and phase(each) in FINAL)
    awarded = (each for each in objects if "awardedAt" in each.get("status", {}))
    return {f"the end of {each['metadata']['name']} as {phase(each)}" for each in ended} | {
        f"the award of {each['metadata']['name']}" for each in awarded
    }


def thawed(seen, older, objects_before, still_since):
    """For a city on the `older` books, once its pods have ended."""
    (shown,) = (credit(each)["spent"] for each in objects_before if each["kind"] == "City")
    for event in _history(objects_before) - _history(seen.objects):
        yield f"{event} has been forgotten"
    for city in _of_kind(seen, "City"):
        if condition(city, "Ready")["reason"] != "LedgerBehind" or credit(city)["spent"] != shown:
            yield f"the City is not frozen at {shown} spent: {city['status']}"
    if seen.books.spent < shown:
        yield f"the ledger has {seen.books.spent} spent of the {shown} that the City showed"
    known = {account.id for account in older.accounts}
    for account in seen.books.accounts:
        if account.id not in known and account.kind != "purse":
            yield f"{account} was funded from the older ledger"
    for pod in seen.pods:
        if pod.created > still_since:
            yield f"{pod.name} was started in a frozen city"
    for bill in seen.bills:
        if bill.at > still_since:
            yield f"the provider was asked by a frozen city: {bill.said}"
