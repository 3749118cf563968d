"""`kubectl grantry logs`."""

import time

import click

from grantry.api.run import ResearchRun
from grantry.cli.dossier import Dossier
from grantry.cli.errors import PluginError
from grantry.cli.options import with_session
from grantry.cli.output import emit, note, one_line, say
from grantry.cli.session import Session
from grantry.cli.verbs.logs.narration import tell
from grantry.cli.verbs.logs.reader import Reader
from grantry.kube.wire import ApiError
from grantry.protocol.record import Entry

POLL_SECONDS = 1.0
_PATIENCE = 300  # polls in a row that may fail


def _say_result(run: ResearchRun | None, ending: str) -> None:
    say(one_line(f"The run is over: {ending}"), bold=True)
    if run and (result := run.status.result):
        beat = "beats" if result.improved else "does not beat"
        say(f"It scored {result.normalized:.4f}, and {beat} the baseline.", indent=4)
        for metric in result.metrics:
            say(
                f"{metric.subtask}, {metric.name}: {'missing' if metric.value is None else metric.value}",
                indent=4,
            )


class _Teller:
    def __init__(
        self, session: Session, run: str, *, follow: bool, full: bool, tail: int | None, member: str | None
    ) -> None:
        self._session, self._run, self._follow, self._full, self._member = session, run, follow, full, member
        self._dossier = Dossier(session.clerk, run)
        self._reader = Reader(self._dossier, tail)
        self._noted = ""

    def note_once(self, text: str) -> None:
        if text != self._noted:
            note(text)
        self._noted = text

    def _wait(self) -> None:
        run = self._session.get(ResearchRun, self._run)
        text = f"{run.reference} has not started. {run.message}"
        if run.finished or not self._follow:
            raise PluginError(text)
        self.note_once(text)

    def catch_up(self) -> bool:
        """Whether the run is over."""
        if not (progress := self._dossier.progress()):
            self._wait()
            return False
        if not progress.ending and not any(pod.started_at for pod in progress.pods):
            self._wait()
        for happening in self._reader.news(progress):
            if self._member and not (
                isinstance(happening, Entry) and (happening.member or "lead") == self._member
            ):
                continue
            if self._session.json:
                emit({"kind": type(happening).__name__} | happening.to_json(), indent=None)
            else:
                tell(happening, full=self._full)
        if progress.ending and not self._session.json and not self._member:
            _say_result(self._session.find(ResearchRun, self._run), progress.ending)
        return bool(progress.ending)


@click.command()
@click.argument("run", required=False)
@click.option("-f", "--follow", is_flag=True, help="Go on until the run is over.")
@click.option("--full", is_flag=True, help="Do not shorten long output.")
@click.option("--tail", type=click.IntRange(0), metavar="N", help="Begin with the last N entries.")
@click.option("--member", metavar="NAME", help="Only this member of a group, or `lead`.")
@with_session()
def command(
    session: Session, run: str | None, follow: bool, full: bool, tail: int | None, member: str | None
) -> None:
    """Print what a run's agent said and did, what the proxy refused it, and how it was graded and inspected.

    With -o json, each happening is one line.
    """
    name = session.name(ResearchRun, run)
    teller, failures = _Teller(session, name, follow=follow, full=full, tail=tail, member=member), 0
    while True:
        try:
            if teller.catch_up() or not follow:
                return
            failures = 0
        except ApiError as error:
            if not (follow and error.passing) or (failures := failures + 1) > _PATIENCE:
                raise
            teller.note_once(f"{error}\nTrying again.")
        time.sleep(POLL_SECONDS)
