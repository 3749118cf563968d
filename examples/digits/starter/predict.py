"""Scores the saved classifiers as the grader will, but on the validation images."""

from pathlib import Path

import network
from digits import SPLITS, draw


def report():
    images, labels = draw(per_class=200, seed=2)
    for split in SPLITS:
        for name, value in network.evaluate(Path(f"models/split{split}.npz"), images, labels).items():
            print(f"split-{split} {name}: {value}")


if __name__ == "__main__":
    report()
