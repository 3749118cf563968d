"""`kubectl grantry proposals`."""

import click

from grantry.api.call import Call
from grantry.api.proposal import Proposal
from grantry.cli.options import with_session
from grantry.cli.output import emit, figure, money, one_line, paragraph, say, table, table_lines, write_csv
from grantry.cli.session import Session
from grantry.cli.standings import author, ranked, reviews_of, say_reviews

_JUDGES_SHOWN = 5


def _judges(proposals: list[Proposal]) -> list[str]:
    return list(dict.fromkeys(review.judge for each in proposals for review in reviews_of(each)))


def _scores(proposal: Proposal, judges: list[str]) -> list[float | None]:
    given = {review.judge: review.score for review in reviews_of(proposal)}
    return [given.get(judge) for judge in judges]


def _outcome(proposal: Proposal) -> str | None:
    return proposal.reason if proposal.phase == "Rejected" else proposal.phase


def _say_ranking(offers: list[Proposal]) -> None:
    judges = _judges(offers)
    judges = judges if len(judges) <= _JUDGES_SHOWN else []
    headers = ("RANK", "NAME", "LAB", *(each.upper() for each in judges), "SCORE", "COST", "OUTCOME", "TITLE")
    rows = (
        (
            each.status.rank,
            each.name,
            each.spec.lab,
            *(figure(score, ".1f") for score in (*_scores(each, judges), each.status.score)),
            money(each.status.cost),
            _outcome(each),
            each.spec.title,
        )
        for each in offers
    )
    lines = list(table_lines(headers, rows))
    last_funded = max((at for at, each in enumerate(offers, 1) if each.phase == "Funded"), default=0)
    if 0 < last_funded < len(offers):
        lines.insert(last_funded + 1, "---- nothing below this line was funded ----")
    click.echo("\n".join(lines))


def _say_whole(proposal: Proposal) -> None:
    spec, limits = proposal.spec, proposal.spec.limits
    say(f"{proposal.name}: {one_line(spec.title)}", bold=True)
    paragraph(f"By {author(proposal)}. {proposal.message}", indent=2)
    parts = {
        "Method": spec.method,
        "Prediction": spec.prediction,
        "Argument": spec.argument,
        "Cites": ", ".join(spec.cites),
        "Verifies": spec.verifies,
        "Resembles": proposal.status.resembles,
        "Asks for": limits and ", ".join(f"{name} {value}" for name, value in limits.to_json().items()),
    }
    for heading, text in parts.items():
        if text:
            say(heading, indent=2, bold=True)
            paragraph(text, indent=4)
    say_reviews(reviews_of(proposal), indent=2)


def _write_csv(proposals: list[Proposal]) -> None:
    judges = _judges(proposals)
    headers = ("name", "lab", "investigator", "outcome", "rank", "score", "cost", "title", "argument")
    write_csv(
        (*headers, *(f"judge {each}" for each in judges)),
        (
            (
                *(each.name, each.spec.lab, each.spec.investigator, _outcome(each)),
                *(each.status.rank, each.status.score, each.status.cost, each.spec.title, each.spec.argument),
                *_scores(each, judges),
            )
            for each in proposals
        ),
    )


def _say_call(call: Call, proposals: list[Proposal], whole: bool) -> None:
    paragraph(f"{call.reference} is {call.phase or 'new'}. {call.message}")
    say()
    if offers := [each for each in proposals if each.spec.decision == "Propose"]:
        _say_ranking(offers)
    else:
        say("There are no proposals.")
    if whole:
        for each in proposals:
            say()
            _say_whole(each)
    elif declines := proposals[len(offers) :]:
        say()
        table(
            ("DECLINE", "LAB", "OBJECTION"),
            ((each.name, each.spec.lab, each.spec.title) for each in declines),
        )
    if call.status.unanswered:
        say()
        table(("NO ANSWER FROM", "REASON"), (each.partition(": ")[::2] for each in call.status.unanswered))


@click.command()
@click.argument("name", metavar="[CALL|PROPOSAL]", required=False)
@click.option(
    "--reviews", is_flag=True, help="Print each proposal and decline whole, with the judges' reasons."
)
@with_session(formats=("csv",))
def command(session: Session, name: str | None, reviews: bool) -> None:
    """List a call's proposals by rank, with each judge's score, and its declines. Or print one whole."""
    call = None
    if name and not session.find(Call, name) and (one := session.find(Proposal, name)):
        proposals = [one]
    else:
        call = session.get(Call, name)
        proposals = ranked(session.list(Proposal, f"spec.call={call.name}"))
    if session.json:
        emit([each.to_json() for each in proposals])
    elif session.output == "csv":
        _write_csv(proposals)
    elif call:
        _say_call(call, proposals, reviews)
    else:
        _say_whole(proposals[0])
