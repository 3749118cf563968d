"""`kubectl grantry why`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import click
from pydantic.alias_generators import to_camel

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.grant import Grant
from grantry.api.kinds import RESOURCES
from grantry.api.proposal import JudgeReview, Proposal
from grantry.api.resource import Resource
from grantry.api.run import ResearchRun
from grantry.cli.advice import RAISE_POOL, advice, errands, waits_for_pool
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, money, one_line, paragraph, say
from grantry.cli.session import Session
from grantry.cli.standings import counted, ranked, reviews_of, say_reviews
from grantry.money.amounts import micros, printed

_FOLLOWED = 5  # of one object's causes
_UNSEEN = "The controller has not seen its latest spec. If this lasts, ask the admin whether it is running."


@dataclass
class Explanation:
    object: str
    phase: str | None
    reason: str | None
    message: str
    advice: str | None
    notes: list[str] = field(default_factory=list)
    reviews: list[JudgeReview] = field(default_factory=list)
    causes: list["Explanation"] = field(default_factory=list)


def _spellings(kind: type[Resource]) -> set[str]:
    names = {kind.__name__.lower(), kind.plural}
    return {*names, *kind.short_names, *(each.removeprefix("research") for each in names)}


def _named(session: Session, words: Sequence[str]) -> Resource:
    kind_name, _, name = "/".join(words).rpartition("/")
    if not kind_name:
        if found := next(filter(None, (session.find(kind, name) for kind in RESOURCES)), None):
            return found
        raise PluginError(
            f"Nothing in the namespace {session.namespace} is named {name}. See `kubectl get grantry`."
        )
    for kind in RESOURCES:
        if kind_name.lower().partition(".")[0] in _spellings(kind):
            return session.get(kind, name)
    raise click.UsageError(f"The kind must be one of {', '.join(each.__name__ for each in RESOURCES)}.")


def _causes(session: Session, found: Resource) -> Sequence[Resource | None]:
    """What the object waits for."""
    reason = found.reason
    match found:
        case Proposal() if found.status.grant:
            return [session.find(Grant, found.status.grant)]
        case _ if found.finished:
            return []
        case Proposal() if not advice(found):
            return [session.find(Call, found.spec.call)]
        case Call() | Grant() if waits_for_pool(found):
            return [session.find(City, found.spec.city)]
        case Call() if found.phase == "Awarded":
            return session.list(Grant, "status.phase!=Settled", call=found.name)
        case Grant() if found.phase != "Pending":
            return [
                each for each in session.list(ResearchRun, f"spec.grant={found.name}") if not each.finished
            ]
        case ResearchRun() if reason == "AwaitingRun" and found.spec.resume_from:
            return [session.find(ResearchRun, found.spec.resume_from)]
        case ResearchRun() if reason == "AwaitingGrant" or waits_for_pool(found):
            return [session.find(Grant, found.spec.grant)]
    return []


def _loss(lost: Proposal, rivals: Sequence[Proposal]) -> Iterator[str]:
    """What the proposal's own status does not say. `rivals` are all of its call's answers."""
    score, rank, reviews = lost.status.score, lost.status.rank, lost.status.reviews
    if score is None or rank is None:
        return
    funded = [each for each in ranked(rivals) if each.phase == "Funded"]
    ahead = [each for each in funded if (each.status.rank or 0) < rank]
    scores = [counted(each) for each in funded]
    among = f"It scored {score:g}, and was ranked {rank} of {sum(bool(each.status.rank) for each in rivals)}."
    yield among + (
        f" Funded: {len(funded)}, down to a score of {min(scores):g}." if funded else " None was funded."
    )
    if handicap := lost.status.handicap:
        yield f"Its author's recent proposals cost it {handicap:g} points, by their calls' applicationCost."
    if lost.reason == "OutOfBudget":
        if ahead:
            taken = sum(micros(each.status.cost or 0) for each in ahead)
            yield f"Those funded ahead of it took {printed(taken)}."
        if by_lot := [each.name for each in ahead if counted(each) <= counted(lost)]:
            yield f"The lot put {by_lot[-1]}, which scored no more, ahead of it."
        if behind := funded[len(ahead) :]:
            yield f"{behind[0].name} ranked lower, but its {money(behind[0].status.cost)} fitted."
    if len({each.score for each in reviews}) > 1:
        harshest = min(reviews, key=lambda each: each.score)
        yield f"The judge {harshest.judge} thought least of it: {harshest.score:g}."


def _explain(session: Session, found: Resource, seen: set[str]) -> Explanation:
    seen.add(found.reference)
    told = Explanation(found.reference, found.phase, found.reason, found.message, advice(found))
    if not found.seen and not found.deleting:
        told.notes.append(_UNSEEN)
    if isinstance(found, City) and (credit := found.status.credit):
        told.notes.append(
            f"Of its pool of {money(credit.pool)}, {money(credit.spent)} is spent, "
            f"{money(credit.reserved)} reserved and {money(credit.available)} available."
        )
        if len(seen) > 1 and not told.advice:
            told.advice = RAISE_POOL.format(city=found.name)
    elif isinstance(found, Proposal) and found.phase == "Rejected":
        told.notes += _loss(found, session.list(Proposal, f"spec.call={found.spec.call}"))
        told.reviews = reviews_of(found)
    elif isinstance(found, Proposal) and found.spec.argument:
        told.notes.append(f"Its argument: {one_line(found.spec.argument)}")
    elif isinstance(found, ResearchRun) and (verdict := found.status.verdict):
        ruling = found.spec.ruling
        told.notes.append(
            f"The verdict is {verdict}." + (f" Your ruling is {ruling.decision}." if ruling else "")
        )
    told.notes += (f"{to_camel(name)}: {each.message}" for name, each in errands(found).items())
    causes = [each for each in _causes(session, found) if each and each.reference not in seen]
    causes.sort(key=lambda each: advice(each) is None)
    told.causes = [_explain(session, each, seen) for each in causes[:_FOLLOWED]]
    if len(causes) > _FOLLOWED:
        told.notes.append(f"It waits for {len(causes):,} objects. Here are {_FOLLOWED}.")
    if any(each.advice for each in told.causes) and waits_for_pool(found):
        told.advice = None  # said once, at the cause
    told.advice = told.advice and session.aimed(told.advice, found)
    return told


def _say(told: Explanation, indent: int = 0) -> None:
    reason = f" ({told.reason})" if told.reason and told.reason != told.phase else ""
    arrow = "-> " if indent else ""
    say(f"{arrow}{told.object} is {told.phase or 'waiting'}{reason}", indent=indent, bold=True)
    indent += 3 if indent else 2
    for text in filter(None, (told.message, *told.notes)):
        paragraph(text, indent=indent)
    say_reviews(told.reviews, indent)
    if told.advice:
        say(f"Next: {told.advice}", indent=indent, fg="yellow")
    for cause in told.causes:
        _say(cause, indent)


@click.command()
@click.argument("words", metavar="[KIND/]NAME", nargs=-1, required=True)
@with_session()
def command(session: Session, words: tuple[str, ...]) -> None:
    """Say what an object waits for, following the chain to its cause, or why a proposal lost."""
    told = _explain(session, _named(session, words), set())
    if session.json:
        emit(told)
    else:
        _say(told)
