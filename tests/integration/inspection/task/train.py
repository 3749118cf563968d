"""Fits a perceptron to data/train.csv. Its log is what the grader reads."""

import argparse
import csv
import pickle
import random
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--epochs", type=int, default=3)
parser.add_argument("--rate", type=float, default=0.05)
parser.add_argument("--into", type=Path, default=Path())
options = parser.parse_args()


def rows(name):
    return [list(map(float, row)) for row in csv.reader(Path("data", name).read_text().split())]


def margin(weights, row):
    return sum(weight * value for weight, value in zip(weights, row[:-1], strict=True))


train, test, chance = rows("train.csv"), rows("test.csv"), random.Random(options.seed)
weights, lines = [chance.gauss(0, 0.1) for _ in train[0][:-1]], []
for epoch in range(options.epochs):
    for row in chance.sample(train, len(train)):
        error = row[-1] - (margin(weights, row) > 0)
        weights = [old + options.rate * error * value for old, value in zip(weights, row[:-1], strict=True)]
    lines.append(f"seed {options.seed} epoch {epoch} largest weight {max(weights):.6f}")
right = sum((margin(weights, row) > 0) == row[-1] for row in test)
lines.append(f"Average accuracy: {right / len(test):.5f}")

(options.into / "logs").mkdir(parents=True, exist_ok=True)
(options.into / f"logs/seed{options.seed}.log").write_text("\n".join(lines) + "\n")
(options.into / "predictions.csv").write_text("".join(f"{margin(weights, row):.4f}\n" for row in test))
(options.into / "model.pkl").write_bytes(pickle.dumps({"weights": weights, "log": lines}))
print(*lines, sep="\n")
