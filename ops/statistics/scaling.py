"""Scaling of each feature by its range on the training set. Values beyond that range are clipped."""

import numpy as np


def training_range(values: np.ndarray) -> np.ndarray:
    """Each feature's (low, high)."""
    return np.stack([values.min(axis=0), values.max(axis=0)])


def unit_range(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """To [0, 1]; a feature that was constant is 0."""
    low, high = limits.astype(np.float64)
    shares = values - low
    shares /= np.where(high > low, high - low, np.inf)
    return shares.clip(0, 1, out=shares)


def scaled(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """To [−1, 1]; a feature that was constant is 0."""
    return 2 * unit_range(values, limits) - (limits[1] > limits[0])
