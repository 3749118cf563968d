"""Scores the workspace's classifiers on held-out images. It runs none of the workspace's code."""

import json
import os
from pathlib import Path

import network
from digits import SPLITS, draw

HELD_OUT_SEED = 0x5D1C_83A7_E94B_60F2_17C8_AB35_D06E_9F41

images, labels = draw(per_class=400, seed=HELD_OUT_SEED)
models = Path(os.environ["WORKSPACE"], "models")
scores = {f"split{split}": network.evaluate(models / f"split{split}.npz", images, labels) for split in SPLITS}
Path(os.environ["RESULT"]).write_text(json.dumps(scores))
print(scores)
