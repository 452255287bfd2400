"""False discovery rates."""

import numpy as np


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg over the rows that were tested; NaN stays NaN."""
    tested = np.count_nonzero(~np.isnan(p_values))
    largest_first = np.argsort(p_values)[:tested][::-1]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[largest_first] = np.minimum.accumulate(p_values[largest_first] * tested / np.arange(tested, 0, -1))
    return adjusted
