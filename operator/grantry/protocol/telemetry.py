"""How busy a run's GPUs are. It is for monitoring only: nothing is billed or judged by it."""

from typing import Annotated

from pydantic import Field

from grantry.api.fields import Model

GPUS_PATH = "/run/gpus"
REPORT_SECONDS = 30
MAX_REPORT_BYTES = 2**16


class GpuReport(Model):
    utilization: list[Annotated[float, Field(ge=0, le=100)]] = Field(max_length=1024)
    """For each GPU that has a figure, the percent of the time since the last report in which a kernel ran."""
