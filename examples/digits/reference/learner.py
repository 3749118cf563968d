"""The reference: class-balanced replay of 100 stored images, shifted and noised so that they go further."""

import numpy as np

import network
from digits import CLASSES, PIXELS, SIDE

MEMORY = 100
STEPS = 400
BATCH = 48


def typical(images, count):
    """Stands for a class by the centres of its clusters."""
    centres = images[:count]
    for _ in range(8):
        nearest = ((centres**2).sum(axis=1) - 2 * images @ centres.T).argmin(axis=1)
        centres = np.stack([images[nearest == index].mean(axis=0) for index in np.unique(nearest)])
    return centres


class Learner:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.parameters = network.create([PIXELS, 128, CLASSES], self.rng)
        self.memory = {}

    def learn(self, images, labels):
        for label in np.unique(labels):
            self.memory[label] = typical(images[labels == label], MEMORY // CLASSES)
        # New classes are learnt from their centres too, so that sharpness does not give them away.
        stored = np.concatenate(list(self.memory.values()))
        answers = np.repeat(list(self.memory), [len(each) for each in self.memory.values()])
        for step in range(STEPS):
            batch = self.rng.integers(len(answers), size=BATCH)
            gradients = network.gradients(self.parameters, self.vary(stored[batch]), answers[batch])
            for array, gradient in zip(self.parameters, gradients, strict=True):
                array -= 0.3 * (1 - step / STEPS) * gradient

    def vary(self, images):
        squares = images.reshape(-1, SIDE, SIDE)
        shifted = np.roll(squares, self.rng.integers(-1, 2, size=2), axis=(1, 2))
        share = self.rng.random((len(images), 1, 1), dtype=np.float32)
        blended = (squares + share * (shifted - squares)).reshape(-1, PIXELS)
        return blended + 0.2 * self.rng.standard_normal(blended.shape, dtype=np.float32)
