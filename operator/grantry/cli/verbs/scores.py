"""`kubectl grantry scores`."""

import click

from grantry.api.fields import duration
from grantry.api.grant import Grant
from grantry.cli.entrants import entrants, experiment_of
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, figure, money, say, table, write_csv
from grantry.cli.session import Session
from grantry.scoring.board import Board, Row, Standing, scoreboard

_SCORE = ".4f"
_HEADERS = "TASK RUNS SCORE SD RAW BEST COMPLETION IMPROVED TOOLS-OK TOKENS-IN TOKENS-OUT MODEL COST TIME"


def _chosen(session: Session, experiments: tuple[str, ...], tasks: tuple[str, ...]) -> dict[str, Grant]:
    scored = [grant for grant in session.list(Grant) if grant.spec.task and not grant.deleting]
    for kind, wanted, present in (
        ("experiment", experiments, {experiment_of(grant) for grant in scored}),
        ("task", tasks, {grant.spec.task or "" for grant in scored}),
    ):
        if missing := sorted(set(wanted) - present):
            known = ", ".join(sorted(present)[:20]) or "none"
            raise PluginError(
                f"No grant in {session.namespace} has the {kind} {missing[0]}. There are: {known}."
            )
    return {
        grant.name: grant
        for grant in scored
        if (not experiments or experiment_of(grant) in experiments)
        and (not tasks or grant.spec.task in tasks)
    }


def _cells(row: Row) -> list[object]:
    return [
        row.task or "(average)",
        row.runs,
        *(
            figure(each, _SCORE)
            for each in (row.normalized, row.sd, row.raw if row.uncleared else None, row.best)
        ),
        f"{row.completion:.1%}",
        f"{row.improved}/{row.runs} {row.improvement_rate:.1%}",
        figure(row.tool_success, ".1%"),
        f"{row.input_tokens:,.0f}",
        f"{row.output_tokens:,.0f}",
        money(row.model_cost),
        money(row.cost),
        duration(round(row.seconds)),
    ]


def _print_standing(standing: Standing, all_metrics: bool) -> None:
    say(f"{standing.experiment}, resumed runs" if standing.resumed else standing.experiment, bold=True)
    rows = [*standing.tasks, standing.average] if len(standing.tasks) > 1 else standing.tasks
    table(_HEADERS.split(), map(_cells, rows))
    say()
    table(
        ("TASK", "SUB-TASK", "METRIC", "MEASURED", "MEAN", "SD", "BEST", "BASELINE", "REFERENCE"),
        (
            [row.task, each.subtask, each.name, f"{each.measured}/{row.runs}"]
            + [
                figure(value, ".6g")
                for value in (each.mean, each.sd, each.best, each.baseline, each.reference)
            ]
            for row in standing.tasks
            for each in row.metrics
            if each.primary or all_metrics
        ),
    )
    say()


def _print(board: Board, all_metrics: bool) -> None:
    for standing in board.standings:
        _print_standing(standing, all_metrics)
    for counts, title in ((True, "Not cleared, and counted as 0"), (False, "Not counted")):
        if remarks := [each for each in board.remarks if each.counts == counts]:
            say(title, bold=True)
            table(
                ("RUN", "EXPERIMENT", "TASK", "RAW", "STATE"),
                (
                    (each.run, each.experiment, each.task, figure(each.raw, _SCORE), each.state)
                    for each in remarks
                ),
            )
            say()
    if not board.standings and not board.remarks:
        say("There are no runs on a task yet.")


@click.command()
@click.argument("experiments", nargs=-1, metavar="[EXPERIMENT]...")
@click.option("--task", "tasks", multiple=True, metavar="NAME", help="Only this task. May be repeated.")
@click.option("-k", "--best-of", type=click.IntRange(1), help="BEST is of the first K seeds. Default: all.")
@click.option("--all-metrics", is_flag=True, help="The metrics of every sub-task, not only the primary ones.")
@with_session(formats=("csv",))
def command(
    session: Session,
    experiments: tuple[str, ...],
    tasks: tuple[str, ...],
    best_of: int | None,
    all_metrics: bool,
) -> None:
    """Show scores by experiment and task, with the task's own metrics.

    A grant's experiment is its spec.experiment, or else its call, or else its name. SCORE is the mean
    normalized score. A result that is not cleared counts as 0, and RAW is the mean with it. Tokens, cost
    and time are means a run. Resumed runs have tables of their own.
    """
    board = scoreboard(entrants(session, _chosen(session, experiments, tasks)), best_of)
    if session.json:
        emit(board)
    elif session.output == "csv":
        columns = [name for name in Row.model_fields if name != "metrics"]
        write_csv(
            ["experiment", "resumed", *columns],
            (
                [each.experiment, each.resumed, *(getattr(row, name) for name in columns)]
                for each in board.standings
                for row in each.tasks
            ),
        )
    else:
        _print(board, all_metrics)
