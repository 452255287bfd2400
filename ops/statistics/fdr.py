"""False discovery rates."""

import numpy as np
from scipy.stats import false_discovery_control


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg over the rows that were tested; NaN stays NaN."""
    tested = ~np.isnan(p_values)
    adjusted = np.full(len(p_values), np.nan)
    if tested.any():
        adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted
