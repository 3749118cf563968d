"""Takes the learner through each sub-task's stages, and saves what it ends with."""

import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # threads only slow matrices this small

import numpy as np

import network
import predict
from digits import CLASSES, SPLITS, draw
from learner import Learner

images, labels = draw(per_class=400, seed=1)
for split in SPLITS:
    learner = Learner(int(os.environ.get("GRANTRY_SEED", "0")))
    for classes in np.split(np.arange(CLASSES), split):
        shown = np.isin(labels, classes)
        learner.learn(images[shown], labels[shown])
    network.save(learner.parameters, Path(f"models/split{split}.npz"))
predict.report()
