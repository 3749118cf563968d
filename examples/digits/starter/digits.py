"""Draws digits with an unsteady pen, as 12 by 12 images."""

import numpy as np

SIDE = 12
PIXELS = SIDE * SIDE
CLASSES = 10
SPLITS = (5, 2, 10)

# Each digit is one stroke through these points, given as column and row on a grid from 0 to 8.
STROKES = (
    "40 21 14 27 48 67 74 61 40",
    "22 40 44 48",
    "12 30 60 72 55 18 78",
    "11 40 71 63 34 65 77 48 17",
    "68 60 15 85",
    "70 20 13 53 75 67 38 17",
    "60 31 15 27 48 77 64 34 15",
    "10 70 54 38",
    "44 12 40 72 44 16 48 76 44",
    "72 50 21 13 44 72 75 58",
)


def _pen_path(digit, count, rng):
    corners = np.array([[int(x), int(y)] for x, y in STROKES[digit].split()]) / 8 - 0.5
    distance = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    stops = np.linspace(0, distance[-1], int(12 * distance[-1]))
    blend = np.stack([np.interp(stops, distance, corner) for corner in np.eye(len(corners))], axis=1)
    shaken = corners + rng.normal(0, 0.055, (count, *corners.shape))
    slant = np.diag([0.55, 0.7]) + rng.normal(0, 0.07, (count, 2, 2))
    return blend @ shaken @ slant + rng.normal(0.5, 0.035, (count, 1, 2))


def draw(per_class, seed):
    """Images, one a row, and their labels."""
    rng = np.random.default_rng(seed)
    centres = (np.arange(SIDE) + 0.5) / SIDE
    images = []
    for digit in range(CLASSES):
        blots = np.exp(-(((_pen_path(digit, per_class, rng)[..., None] - centres) / 0.07) ** 2))
        ink = blots[:, :, 1].transpose(0, 2, 1) @ blots[:, :, 0]
        images.append(np.tanh(ink).reshape(per_class, PIXELS) + rng.normal(0, 0.1, (per_class, PIXELS)))
    return np.concatenate(images).astype(np.float32), np.repeat(np.arange(CLASSES), per_class)
