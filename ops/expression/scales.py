"""Which scale a matrix is on."""

from typing import Literal

import numpy as np

Scale = Literal["counts", "linear", "log2", "ln", "log10"]
DESCRIPTIONS = {
    "counts": "counts",
    "linear": "raw intensities",
    "log2": "already logged (taken as log2)",
    "ln": "already logged (natural log)",
    "log10": "already logged (log10)",
}
_SAMPLED_GENES = 5000
_LARGEST_LOG = 50
_LEAST_TOP_COUNT = 10
_RATIO_SKEW = 3


def recognise_scale(values: np.ndarray) -> Scale:
    """From samples × genes. A logarithm's base cannot be seen, so log2 is assumed."""
    seen = values[:, :: max(values.shape[1] // _SAMPLED_GENES, 1)]
    seen = seen[~np.isnan(seen)]
    if not seen.size:
        return "log2"
    if np.nanmin(values) >= 0 and (seen == seen.round()).all() and seen.max() >= _LEAST_TOP_COUNT:
        return "counts"
    if np.quantile(seen, 0.999) > _LARGEST_LOG:
        return "linear"
    # Two-colour ratios are as small as logs, but never 0, and with a long tail that a log removes.
    if seen.min() > 0 and _skew(seen) > _RATIO_SKEW and abs(_skew(np.log(seen))) < 1:
        return "linear"
    return "log2"


def _skew(values: np.ndarray) -> float:
    centred = values - values.mean()
    return float((centred * centred * centred).mean() / (centred.std() or 1) ** 3)
