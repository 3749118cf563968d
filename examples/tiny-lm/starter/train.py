"""Runs the recipe within each budget, saves the models and scores them on the validation text."""

import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # threads only slow matrices this small

import numpy as np

import language
import model
from recipe import pretrain

training, validation = language.write(300_000, seed=1), language.write(20_000, seed=2)
folder = Path("models")
folder.mkdir(exist_ok=True)
for size, budget in model.BUDGETS.items():
    meter = model.Meter(budget)
    weights = pretrain(training, meter, int(os.environ.get("GRANTRY_SEED", "0")))
    np.savez(folder / f"{size}.npz", operations=meter.used, **weights)
    for name, value in model.evaluate(folder, size, validation).items():
        print(f"{size} {name}: {value}")
