"""Ranks, medians and samples of rows, without the import of scipy.stats, which takes longer than a small job."""

import math

import numpy as np


def average_ranks(rows: np.ndarray) -> np.ndarray:
    """Ranks from 1 within each row; ties share their mean. NaN ranks last, each on its own."""
    order = np.argsort(rows, axis=-1)
    ordered = np.take_along_axis(rows, order, axis=-1)
    starts_run = np.ones(rows.shape, bool)
    starts_run[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=rows.size)
    ranks = np.empty(rows.shape)
    shared = np.repeat(starts % rows.shape[-1] + (lengths + 1) / 2, lengths).reshape(rows.shape)
    np.put_along_axis(ranks, order, shared, axis=-1)
    return ranks


def column_medians(values: np.ndarray) -> np.ndarray:
    """Of what is not NaN, by one vectorised sort; NumPy's nanmedian loops over the columns."""
    medians = np.empty(values.shape[1])
    for start in range(0, len(medians), 4096):
        ordered = np.array(values[:, start : start + 4096].T, order="C")
        ordered.sort(axis=1)
        present, columns = (~np.isnan(ordered)).sum(axis=1), np.arange(len(ordered))
        medians[start : start + 4096] = (ordered[columns, (present - 1) // 2] + ordered[columns, present // 2]) / 2
    return medians


def some_rows(values: np.ndarray, most: int) -> np.ndarray:
    """At most this many rows, evenly spaced, as a view."""
    return values[:: max(math.ceil(len(values) / most), 1)]
