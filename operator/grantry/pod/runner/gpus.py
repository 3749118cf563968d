"""What the container's GPUs did during a command. With no driver, or under MIG, figures are just missing."""

from __future__ import annotations

import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SAMPLE_SECONDS = 0.5


class Gpus:
    def __init__(self, wanted: bool) -> None:
        self._devices: dict[str, Any] = {}
        if not wanted:
            return
        try:
            self._nvml = importlib.import_module("pynvml")
            self._nvml.nvmlInit()
        except Exception as error:  # whatever this image and driver make of it, commands must still run
            print(f"No GPU telemetry: {error!r}", flush=True)
            return
        for index in range(self._ask("Count") or 0):
            device = self._ask("HandleByIndex", index)
            for part in (self._partitions(device) or [device]) if device else []:
                self._devices[self._ask("UUID", part) or str(index)] = part

    def _ask(self, figure: str, *arguments: Any) -> Any:
        try:
            return getattr(self._nvml, f"nvmlDeviceGet{figure}")(*arguments)
        except self._nvml.NVMLError:
            return None

    def _partitions(self, device: Any) -> list[Any]:
        """Under MIG the whole card's figures are refused, or are other tenants' too."""
        slots = range(self._ask("MaxMigDeviceCount", device) or 0)
        return list(filter(None, (self._ask("MigDeviceHandleByIndex", device, slot) for slot in slots)))

    def utilization(self) -> list[int]:
        """Now, of each that has a figure."""
        rates = filter(None, (self._ask("UtilizationRates", gpu) for gpu in self._devices.values()))
        return [rate.gpu for rate in rates]

    @contextmanager
    def watch(self) -> Iterator[list[dict[str, Any]]]:
        """The list is filled when the block ends."""
        uses: list[dict[str, Any]] = []
        if not self._devices:
            yield uses
            return
        done = threading.Event()
        sampler = threading.Thread(target=lambda: uses.extend(self._measure(done)), daemon=True)
        sampler.start()
        try:
            yield uses
        finally:
            done.set()
            sampler.join(2)  # a failing GPU can hang the driver's calls

    def _measure(self, done: threading.Event) -> list[dict[str, Any]]:
        meters = {
            uuid: _Meter(self._ask("TotalEnergyConsumption", gpu)) for uuid, gpu in self._devices.items()
        }
        while True:
            for uuid, gpu in self._devices.items():
                meters[uuid].add(self._ask("UtilizationRates", gpu), self._ask("MemoryInfo", gpu))
            if done.wait(SAMPLE_SECONDS):
                break
        return [
            {"uuid": uuid, **meters[uuid].summary(self._ask("TotalEnergyConsumption", gpu))}
            for uuid, gpu in self._devices.items()
        ]


class _Meter:
    def __init__(self, millijoules: int | None) -> None:
        self._first_reading = millijoules
        self._busy = self._samples = 0
        self._peak: int | None = None

    def add(self, utilization: Any, memory: Any) -> None:
        if utilization:
            self._busy += utilization.gpu
            self._samples += 1
        if memory:
            self._peak = max(self._peak or 0, memory.used)

    def summary(self, millijoules: int | None) -> dict[str, float | None]:
        first = self._first_reading
        return {
            "meanUtilization": self._busy / self._samples if self._samples else None,
            "peakMemory": self._peak,
            "energy": None if first is None or millijoules is None else (millijoules - first) / 1000,
        }
