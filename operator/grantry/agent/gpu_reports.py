"""Reports how busy the run's GPUs are, whether or not a command is running."""

import asyncio
from contextlib import suppress
from statistics import fmean

from grantry.agent.sandbox import Sandbox
from grantry.pod.gateway import Gateway
from grantry.pod.program import PodError
from grantry.protocol.telemetry import GPUS_PATH, REPORT_SECONDS, GpuReport

SAMPLES = 15  # a report


async def report_gpus(gateway: Gateway, sandbox: Sandbox) -> None:
    """Until it is cancelled. It is only telemetry, so a report that fails is dropped."""
    while True:
        samples = []
        for _ in range(SAMPLES):
            await asyncio.sleep(REPORT_SECONDS / SAMPLES)
            with suppress(TimeoutError, PodError):
                samples.append((await sandbox.probe()).gpu_utilization)
        if means := [fmean(each) for each in zip(*filter(None, samples), strict=False)]:
            await gateway.post_once(GPUS_PATH, GpuReport(utilization=means).model_dump_json().encode())
