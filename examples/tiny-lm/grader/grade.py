"""Scores the workspace's models on held-out text. It runs none of the workspace's code."""

import json
import os
from pathlib import Path

import language
import model

HELD_OUT_SEED = 0xC47E_09B2_6AF1_D385_72E0_4C9D_B816_3FA5

text = language.write(40_000, HELD_OUT_SEED)
losses = {size: model.evaluate(Path(os.environ["WORKSPACE"], "models"), size, text) for size in model.BUDGETS}
Path(os.environ["RESULT"]).write_text(json.dumps(losses))
print(losses)
