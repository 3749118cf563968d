"""The baseline: plain gradient descent at a constant rate."""

import numpy as np

import model

CONTEXT = 12
EMBEDDING = 12
WIDTH = 128
BATCH = 64
LEARNING_RATE = 0.2


def pretrain(text, meter, seed):
    """Returns the weights to save."""
    rng = np.random.default_rng(seed)
    rows = model.examples(text)
    weights = model.create(CONTEXT, EMBEDDING, WIDTH, rng)
    while meter.affords(weights, BATCH):
        batch = rows[rng.integers(len(rows), size=BATCH)]
        for name, gradient in model.gradients(weights, batch, meter).items():
            weights[name] -= LEARNING_RATE * gradient
    return weights
