"""The reference: a model sized to its budget, and Adam at a rate that falls to zero."""

import numpy as np

import model

CONTEXT = 8
EMBEDDING = 8
BATCH = 48
LEARNING_RATE = 0.02


def pretrain(text, meter, seed):
    rng = np.random.default_rng(seed)
    rows = model.examples(text)
    weights = model.create(CONTEXT, EMBEDDING, round(64 * (meter.budget / 2e9) ** 0.4), rng)
    means = dict.fromkeys(weights, 0)
    squares = dict.fromkeys(weights, 0)
    step = 0
    while meter.affords(weights, BATCH):
        step += 1
        rate = LEARNING_RATE * (1 - meter.progress) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        batch = rows[rng.integers(len(rows), size=BATCH)]
        for name, gradient in model.gradients(weights, batch, meter).items():
            means[name] = 0.9 * means[name] + 0.1 * gradient
            squares[name] = 0.99 * squares[name] + 0.01 * gradient**2
            weights[name] -= rate * means[name] / (np.sqrt(squares[name]) + 1e-8)
    return weights
