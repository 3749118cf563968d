"""`kubectl grantry review`."""

import click

from grantry.api.call import Call, MayorReview
from grantry.api.proposal import Proposal
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, say
from grantry.cli.session import Session
from grantry.protocol.json import Json


def _require_undecided(call: Call) -> None:
    if call.status.awarded_at:
        raise PluginError(
            f"The call {call.name} has made its award. To take part next time, give the call holdAward: true."
        )


def _release(call: Call) -> Json:
    _require_undecided(call)
    return {"holdAward": False}


def _review(session: Session, name: str, score: float | None, comment: str) -> Call:
    """With no score, withdraws the review."""
    proposal = session.get(Proposal, name)
    name = proposal.name
    own = [] if score is None else [MayorReview(proposal=name, score=score, comment=comment)]

    def change(call: Call) -> Json:
        _require_undecided(call)
        if own and proposal.finished:
            raise PluginError(f"{name} is {proposal.phase}, so no score counts. {proposal.message}")
        if own and call.spec.form != "Society":
            raise PluginError(f"The call {call.name} is a {call.spec.form}, which reviews nothing.")
        others = [each for each in call.spec.mayor_reviews if each.proposal != name]
        return {"mayorReviews": [each.to_json() for each in others + own]}

    return session.edit(Call, proposal.spec.call, change)


@click.command()
@click.argument("name", metavar="PROPOSAL")
@click.argument("score", type=click.FloatRange(0, 100), required=False)
@click.option("-m", "--comment", default="", help="Your reasons.")
@click.option("--withdraw", is_flag=True, help="Take your review back.")
@click.option("--award", is_flag=True, help="Name a call in place of a proposal, and lift its holdAward.")
@with_session()
def command(
    session: Session, name: str, score: float | None, comment: str, withdraw: bool, award: bool
) -> None:
    """Score a proposal from 0 to 100, as one more judge of weight 1. A second review replaces the first.

    A call with holdAward: true waits for you. When you have finished: review CALL --award.
    """
    if (score is not None) + withdraw + award != 1:
        raise click.UsageError("Give one of SCORE, --withdraw and --award.")
    call = (
        session.once_seen(session.edit(Call, name, _release))
        if award
        else _review(session, name, score, comment)
    )
    if session.json:
        emit(call.to_json())
    elif award:
        say(f"{call.reference} is no longer held. {call.message if call.seen else ''}".rstrip())
    else:
        say(f"Your review of {name} is withdrawn." if withdraw else f"You gave {name} {score:g}.")
        if not call.spec.hold_award:
            say(f"{call.reference} has no holdAward, so it will not wait for more of your reviews.")
