"""Fits a linear model to noisy, unevenly scaled inputs in a fixed number of steps. Needs only Python."""

import os
import random

SCALES = [0.1 * 1.4**index for index in range(10)]
STEPS = 300
LEARNING_RATE = 0.01
TRIALS = 10


def sample(truth: list[float], rng: random.Random) -> tuple[list[float], float]:
    inputs = [rng.gauss(0, scale) for scale in SCALES]
    return inputs, predict(truth, inputs) + rng.gauss(0, 0.3)


def predict(weights: list[float], inputs: list[float]) -> float:
    return sum(weights[index] * value for index, value in enumerate(inputs))


def trial(rng: random.Random) -> float:
    """The mean squared error on fresh samples, after training."""
    truth = [rng.gauss(0, 1 / scale) for scale in SCALES]
    weights = [0.0] * len(SCALES)
    for step in range(STEPS):
        inputs, target = sample(truth, rng)
        error = predict(weights, inputs) - target
        rate = LEARNING_RATE * min(1, (step + 1) / 10)
        for index, value in enumerate(inputs):
            weights[index] -= rate * error * value
    tests = [sample(truth, rng) for _ in range(300)]
    return sum((predict(weights, inputs) - target) ** 2 for inputs, target in tests) / len(tests)


if __name__ == "__main__":
    generator = random.Random(int(os.environ.get("GRANTRY_SEED", "0")))
    print(f"test loss: {sum(trial(generator) for _ in range(TRIALS)) / TRIALS:.4f}")
