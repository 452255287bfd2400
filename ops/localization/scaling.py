"""Scaling of each feature to [−1, 1] on the training set."""

import numpy as np


def training_range(values: np.ndarray) -> np.ndarray:
    """Each feature's (low, high)."""
    return np.stack([values.min(axis=0), values.max(axis=0)])


def scaled(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Values beyond the training range are clipped; a feature that was constant is 0."""
    low, high = limits.astype(np.float64)
    half_span = np.where(high > low, (high - low) / 2, np.inf)
    return np.clip((values - (low + high) / 2) / half_span, -1, 1)
