"""The baseline: carry on training on whatever comes, and forget the rest."""

import numpy as np

import network
from digits import CLASSES, PIXELS

WIDTHS = [PIXELS, 96, CLASSES]
STEPS = 300
BATCH = 32
LEARNING_RATE = 0.1


class Learner:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.parameters = network.create(WIDTHS, self.rng)

    def learn(self, images, labels):
        """Called once a stage. After the last one, `self.parameters` is saved."""
        for _ in range(STEPS):
            batch = self.rng.integers(len(labels), size=BATCH)
            self.step(images[batch], labels[batch])

    def step(self, images, labels):
        gradients = network.gradients(self.parameters, images, labels)
        for array, gradient in zip(self.parameters, gradients, strict=True):
            array -= LEARNING_RATE * gradient
