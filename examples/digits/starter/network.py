"""A ReLU classifier, as a list of arrays: weights, bias, weights, bias and so on."""

from itertools import pairwise
from zipfile import ZipFile

import numpy as np

from digits import CLASSES

MAX_PARAMETERS = 100_000


def create(widths, rng):
    parameters = []
    for inputs, outputs in pairwise(widths):
        parameters += [rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]
    return [array.astype(np.float32) for array in parameters]


def activations(parameters, images):
    """The images, each hidden layer, and last the logits."""
    layers = [images]
    for index in range(0, len(parameters), 2):
        values = layers[-1] @ parameters[index] + parameters[index + 1]
        layers.append(values if index == len(parameters) - 2 else np.maximum(values, 0))
    return layers


def gradients(parameters, images, labels):
    """Of the mean cross-entropy, in the order of the parameters."""
    *inputs, logits = activations(parameters, images)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    error = (odds / odds.sum(axis=1, keepdims=True) - np.eye(CLASSES, dtype=np.float32)[labels]) / len(labels)
    found = []
    for weights, layer in zip(parameters[-2::-2], inputs[::-1], strict=True):
        found = [layer.T @ error, error.sum(axis=0), *found]
        error = (error @ weights.T) * (layer > 0)
    return found


def save(parameters, path):
    path.parent.mkdir(exist_ok=True)
    np.savez(path, *parameters)


def load(path):
    """Reads numbers only, never a pickle, and no more of them than the rules allow."""
    if not path.is_file():
        raise ValueError("there is no such file")
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > 20 * MAX_PARAMETERS:
            raise ValueError("the file is too large")
    with np.load(path, allow_pickle=False) as arrays:
        parameters = [arrays[f"arr_{index}"] for index in range(len(arrays))]
    if sum(array.size for array in parameters) > MAX_PARAMETERS:
        raise ValueError(f"there are more than {MAX_PARAMETERS:,} parameters")
    return [array.astype(np.float32, casting="same_kind") for array in parameters]


def evaluate(path, images, labels):
    """The accuracy of a saved classifier, or why it has none."""
    try:
        logits = activations(load(path), images)[-1]
        if logits.shape != (len(labels), CLASSES) or not np.isfinite(logits).all():
            raise ValueError(f"the network must give {CLASSES} finite numbers for an image")
    except Exception as error:  # a damaged archive fails in many ways, and each means no score
        return {"problem": f"{path.name}: {error}"}
    return {"accuracy": round(float((logits.argmax(axis=1) == labels).mean()), 4)}
