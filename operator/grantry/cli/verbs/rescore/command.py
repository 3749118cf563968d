"""`kubectl grantry rescore`."""

from pathlib import Path
from typing import BinaryIO

import click

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.errand import ErrandStatus
from grantry.api.review import Rescore
from grantry.cli.amounts import amount
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import UNDEFINED, emit, figure, money, note, say, table
from grantry.cli.polling import polls
from grantry.cli.session import Session, bare_name
from grantry.cli.verbs.rescore.panels import MAX_FILE, as_patch, panel_in_file, panel_in_paper
from grantry.money.amounts import dollars
from grantry.protocol.library import CITY_PAPER_PATH, Article
from grantry.protocol.rescoring import RESCORING_PATH, Rescoring

_PATIENCE = 900  # seconds


def _panel(session: Session, call: Call, file: BinaryIO | None, paper: str | None) -> Rescore:
    if file:
        return panel_in_file(file.name, file.read(MAX_FILE + 1))
    if paper:
        article = session.clerk.get(
            CITY_PAPER_PATH.format(city=call.spec.city, name=bare_name(paper)), Article
        )
        if not article.cleared:
            note(f"The paper {paper} is not cleared.")
        return panel_in_paper(paper, article.body)
    return Rescore(judges=session.get(City, call.spec.city).spec.review.judges)


def _ask(session: Session, name: str, panel: Rescore) -> ErrandStatus:
    session.edit(Call, name, lambda _: {"rescore": panel.model_dump(mode="json")})
    for _ in polls(_PATIENCE):
        call = session.get(Call, name)
        if call.spec.rescore != panel:
            raise PluginError(f"Someone else has changed spec.rescore of the call {name}.")
        if (status := call.status.rescore) and call.seen and status.reason != "Working":
            return status
    return ErrandStatus(reason="Working", message="The judges are still at work.")


def _print(found: Rescoring) -> None:
    for judge in found.asked.judges:
        say(f"{judge.name} (weight {judge.weight:g}):", bold=True)
        say("\n".join(filter(None, (judge.question, judge.persona))), indent=2)
    say()
    panels = {"award": found.awarding_panel, "rescore": found.new_panel}
    table(
        ("PANEL", "JUDGE", "REVIEWS", "MEAN", "SPREAD", "AGREEMENT"),
        (
            (
                name,
                each.name,
                each.reviews,
                figure(each.mean, ".1f"),
                figure(each.spread, ".1f"),
                figure(each.agreement),
            )
            for name, judges in panels.items()
            for each in judges
        ),
    )
    say()
    table(
        ("PROPOSAL", "RANK", "WAS", "SCORE", "WAS", "WOULD BE", "IS", "TITLE"),
        (
            (
                *(each.proposal, each.rescored.rank, each.awarded.rank),
                *(figure(each.rescored.score, ".1f"), figure(each.awarded.score, ".1f")),
                *(each.rescored.outcome, each.awarded.outcome, each.title),
            )
            for each in found.proposals
        ),
    )
    moved = sum(
        (each.rescored.outcome == "Funded") != (each.awarded.outcome == "Funded") for each in found.proposals
    )
    say()
    say(f"{moved} of {len(found.proposals)} would have gained or lost a grant. The award stands as it was.")
    say(f"Agreement between the two panels: {figure(found.agreement)}")
    say(f"A judge's agreement is Spearman's rho with the rest of its panel. {UNDEFINED}", dim=True)


@click.command()
@click.argument("call")
@click.option("--panel", "file", type=click.File("rb"), help="YAML with `judges`, as in a City's review.")
@click.option("--paper", metavar="NAME", help="A paper that proposes a panel, in a fenced YAML block.")
@click.option(
    "--budget", type=amount, metavar="DOLLARS", help="For all of this call's rescorings, from the pool."
)
@click.option("--last", is_flag=True, help="Show the last rescoring. It costs nothing and edits nothing.")
@click.option(
    "--save", type=click.Path(dir_okay=False, path_type=Path), help="Write the panel as a City patch."
)
@with_session()
def command(
    session: Session,
    call: str,
    file: BinaryIO | None,
    paper: str | None,
    budget: int | None,
    last: bool,
    save: Path | None,
) -> None:
    """Have another panel score an awarded call, and show what it would have funded. No award moves.

    The panel is the city's present one, unless you give another. Only new and changed judges are asked,
    at the pool's expense. This sets the Call's spec.rescore, and adopts nothing.
    """
    if bool(file) + bool(paper) + last > 1:
        raise click.UsageError("Give one of --panel, --paper and --last.")
    awarded = session.get(Call, call)
    if not awarded.status.awarded_at:
        raise PluginError(f"The call {call} has made no award yet. Until it has, edit its spec.review.")
    if not last:
        earlier = awarded.spec.rescore
        most = (earlier.budget if earlier else None) if budget is None else dollars(budget)
        panel = Rescore(**dict(_panel(session, awarded, file, paper)) | {"budget": most})
        if (status := _ask(session, awarded.name, panel)).reason != "Done":
            goes_on = (
                "" if status.reason == "Incomplete" else "\nThe request stands: run this again to follow it."
            )
            raise PluginError(status.message + goes_on)
        note(f"Rescoring this call has cost {money(status.spent)} in all.")
    found = session.clerk.get(RESCORING_PATH.format(call=awarded.name), Rescoring)
    if session.json:
        emit(found)
    else:
        _print(found)
    if save:
        save.write_text(as_patch(found.asked))
        patch = (
            f"kubectl patch city {awarded.spec.city} -n {session.namespace} --type merge --patch-file {save}"
        )
        note(f"To adopt this panel, read {save} and run: {patch}")
