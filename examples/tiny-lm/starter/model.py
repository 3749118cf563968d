"""Predicts a character from the embeddings of those before it, through one hidden layer."""

import zipfile

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from language import ALPHABET

BUDGETS = {"small": 2e9, "medium": 6e9, "large": 18e9}
MAX_CONTEXT = 32
MAX_PARAMETERS = 200_000
PARTS = ("embedding", "hidden", "hidden_bias", "output", "output_bias")


class Meter:
    """Counts floating-point operations against a budget."""

    def __init__(self, budget):
        self.budget = budget
        self.used = 0

    def charge(self, operations):
        self.used += operations

    def affords(self, weights, batch):
        return self.used + step_cost(weights, batch) <= self.budget

    @property
    def progress(self):
        return self.used / self.budget


def step_cost(weights, batch):
    """Six operations a weight for each example, and twelve a parameter for the optimiser."""
    multiplied = weights["hidden"].size + weights["output"].size
    return 6 * multiplied * batch + 12 * sum(part.size for part in weights.values())


def create(context, embedding, width, rng):
    parts = (
        rng.normal(0, 1, (len(ALPHABET), embedding)),
        rng.normal(0, (context * embedding) ** -0.5, (context * embedding, width)),
        np.zeros(width),
        rng.normal(0, width**-0.5, (width, len(ALPHABET))),
        np.zeros(len(ALPHABET)),
    )
    return {name: part.astype(np.float32) for name, part in zip(PARTS, parts, strict=True)}


def examples(text):
    """Rows of text. The last character of a row is the one to predict."""
    return sliding_window_view(text, MAX_CONTEXT + 1)


def _forward(weights, rows):
    context = len(weights["hidden"]) // weights["embedding"].shape[1]
    seen = rows[:, -1 - context : -1]
    inputs = weights["embedding"][seen].reshape(len(rows), -1)
    hidden = np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0)
    logits = hidden @ weights["output"] + weights["output_bias"]
    logits -= logits.max(axis=1, keepdims=True)
    return seen, inputs, hidden, logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def gradients(weights, rows, meter):
    """Of the mean cross-entropy, by the name of each part."""
    meter.charge(step_cost(weights, len(rows)))
    seen, inputs, hidden, log_odds = _forward(weights, rows)
    one_hot = np.eye(len(ALPHABET), dtype=np.float32)
    outer = (np.exp(log_odds) - one_hot[rows[:, -1]]) / len(rows)
    inner = (outer @ weights["output"].T) * (hidden > 0)
    embedding = one_hot[seen.ravel()].T @ (inner @ weights["hidden"].T).reshape(seen.size, -1)
    parts = (embedding, inputs.T @ inner, inner.sum(axis=0), hidden.T @ outer, outer.sum(axis=0))
    return dict(zip(PARTS, parts, strict=True))


def _read(path, budget):
    """Numbers only, never a pickle."""
    if not path.is_file():
        raise ValueError("there is no such file")
    with zipfile.ZipFile(path) as contents, np.load(path, allow_pickle=False) as saved:
        if sum(entry.file_size for entry in contents.filelist) > 10 * MAX_PARAMETERS:
            raise ValueError("the file is too large")
        if not 0 < saved["operations"] <= budget:
            raise ValueError(f"it took {saved['operations']} operations, and the budget is {budget:.0f}")
        return {name: saved[name] for name in PARTS}


def _bits(weights, rows):
    if sum(part.size for part in weights.values()) > MAX_PARAMETERS:
        raise ValueError(f"there are more than {MAX_PARAMETERS:,} parameters")
    if any(part.dtype.kind != "f" for part in weights.values()):
        raise ValueError("the weights must be floating-point numbers")
    total = 0.0
    for chunk in np.array_split(rows, 100):
        log_odds = _forward(weights, chunk)[-1]
        if log_odds.shape != (len(chunk), len(ALPHABET)) or not np.isfinite(log_odds).all():
            raise ValueError(f"the model must give {len(ALPHABET)} finite numbers for a context")
        total -= float(log_odds[np.arange(len(chunk)), chunk[:, -1]].sum(dtype=np.float64))
    return total / len(rows) / np.log(2)


def evaluate(folder, size, text):
    """The bits per character of a saved model, or why it has no score."""
    try:
        return {"bits": round(float(_bits(_read(folder / f"{size}.npz", BUDGETS[size]), examples(text))), 4)}
    except Exception as error:  # whatever is wrong with the file, the other sub-tasks are still scored
        return {"problem": f"{size}.npz: {error}"}
