"""A courier is a small pod that hands a finished run's whole workspace to the clerk, as a tar stream."""

from grantry.api.fields import Model
from grantry.api.resource import GROUP

REQUEST_LABEL = f"{GROUP}/export"  # on a ResearchRun: each new value sends one courier
COURIER_STAGE = "courier"
COURIER_PORT = 8080
COURIER_SECONDS = 3600

COURIER_PATH = "/runs/{run}/courier"
WORKSPACE_PATH = "/runs/{run}/workspace"


class Courier(Model):
    request: str
    address: str | None = None
    """Its pod's, once that serves."""
    problem: str | None = None
    """Why it never will, or no longer does."""
