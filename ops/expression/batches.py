"""Batches that hold the classes in unequal shares, from which a selector or classifier would learn the batch."""

import numpy as np
from scipy.special import chdtrc

_UNEQUAL = 0.2  # a p-value; centring batches that needed none costs little


def are_unbalanced(classes: np.ndarray, batches: np.ndarray) -> bool:
    """By Pearson's test of independence. Both count from 0, without gaps."""
    table = np.zeros((classes.max() + 1, batches.max() + 1))
    np.add.at(table, (classes, batches), 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(classes)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return bool(freedom and chdtrc(freedom, ((table - expected) ** 2 / expected).sum()) < _UNEQUAL)


def batch_offsets(values: np.ndarray, batches: np.ndarray, count: int) -> np.ndarray:
    """(batch, gene): each batch's mean less the mean of all, and 0 for a batch without two samples.

    The classes are not allowed for, as the error of that estimate would tell held-out samples' classes.
    """
    offsets, overall = np.zeros((count, values.shape[1])), values.mean(axis=0)
    for batch in np.flatnonzero(np.bincount(batches) > 1):
        offsets[batch] = values[batches == batch].mean(axis=0) - overall
    return offsets
