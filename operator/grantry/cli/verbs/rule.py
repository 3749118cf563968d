"""`kubectl grantry rule`."""

import click

from grantry.api.run import ResearchRun, Ruling
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, say
from grantry.cli.session import Session
from grantry.protocol.json import Json

_EFFECTS = {
    "accept": "is accepted: its result counts.",
    "reject": "is rejected: its result does not count, and no lab can read its paper.",
    "withdraw": "has no ruling: the inspector's verdict decides.",
}


@click.command()
@click.argument("run")
@click.argument("decision", type=click.Choice(list(_EFFECTS), case_sensitive=False))
@click.option("-m", "--reason", help="Why. Required, except to withdraw.")
@with_session()
def command(session: Session, run: str, decision: str, reason: str | None) -> None:
    """Accept or reject a run's result, whatever the inspector said, or withdraw your ruling."""
    if decision != "withdraw" and not (reason or "").strip():
        raise click.UsageError("A ruling needs a --reason.")

    def change(found: ResearchRun) -> Json:
        if decision == "withdraw":
            return {"ruling": None}
        if found.phase != "Completed":
            raise PluginError(
                f"{found.reference} is {found.phase or 'new'}, and has no result to rule on. "
                f"See `kubectl grantry why {found.reference}`."
            )
        return {"ruling": Ruling.model_validate({"decision": decision.title(), "reason": reason}).to_json()}

    ruled = session.edit(ResearchRun, run, change)
    if session.json:
        emit(ruled.to_json())
    else:
        say(f"{ruled.reference} {_EFFECTS[decision]}")
