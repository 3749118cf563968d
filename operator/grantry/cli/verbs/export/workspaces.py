"""Fetches a finished run's whole workspace from its volume."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from grantry.api.run import ResearchRun
from grantry.cli.errors import PluginError
from grantry.cli.output import note
from grantry.cli.polling import polls
from grantry.cli.session import Session
from grantry.kube.wire import kind_of
from grantry.protocol.couriers import COURIER_PATH, REQUEST_LABEL, WORKSPACE_PATH, Courier

_PATIENCE_SECONDS = 600
_MAYBE_COURIER: Any = Courier | None


def _label(session: Session, run: ResearchRun, value: str | None) -> None:
    path = kind_of(ResearchRun).path(run.namespace, run.name)
    session.api.request("PATCH", path, {"metadata": {"labels": {REQUEST_LABEL: value}}}, "merge-patch+json")


def _await_courier(session: Session, run: ResearchRun, request: str) -> None:
    for _ in polls(_PATIENCE_SECONDS):
        courier: Courier | None = session.clerk.get(COURIER_PATH.format(run=run.name), _MAYBE_COURIER)
        if courier and courier.request == request:
            if courier.problem:
                raise PluginError(f"The workspace of {run.name} cannot be fetched. {courier.problem}")
            if courier.address:
                return
    raise PluginError(
        f"No pod could be started on the volume of {run.name} in {_PATIENCE_SECONDS // 60} minutes."
    )


@contextmanager
def whole_workspace(session: Session, run: ResearchRun) -> Iterator[Iterator[bytes]]:
    """The pieces of a tar file, which an agent has filled: extract it with care."""
    if not run.finished:
        raise PluginError(f"{run.name} is still using its volume. Ask again when it has ended.")
    _label(session, run, request := secrets.token_hex(8))
    try:
        note("Starting a pod on the run's volume.")
        _await_courier(session, run, request)
        yield session.clerk.stream(WORKSPACE_PATH.format(run=run.name))
    finally:
        _label(session, run, None)
