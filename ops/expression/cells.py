"""Single cells, which are no independent samples, and their sums (pseudobulk)."""

import numpy as np
from scipy import sparse

from oncosift.ops.expression.ranks import some_rows
from oncosift.ops.expression.scales import COUNTS, LOGS, Scale

_FEWEST_CELLS = 50
_SEEN_CELLS = 500
_SHALLOW = 10  # reads of a typical gene


def look_like_single_cells(values: np.ndarray) -> bool:
    """From samples × genes: many samples that are shallow, or in which hardly a gene is always detected."""
    if len(values) < _FEWEST_CELLS:
        return False
    seen = some_rows(values, _SEEN_CELLS)
    if np.fmin.reduce(seen, axis=None) != 0 or np.fmax.reduce(seen, axis=None) <= 1:
        return False
    zeros = (seen == 0).mean(axis=0)
    zeros = zeros[zeros < 1]
    if zeros.mean() > 0.6 and (zeros < 0.05).mean() < 0.08:
        return True
    is_shallow = np.median(np.nansum(seen, axis=1)) < _SHALLOW * len(zeros)
    return bool(len(values) >= 2 * _FEWEST_CELLS and zeros.mean() > 0.25 and is_shallow and (seen % 1 == 0).all())


def pseudobulk(values: np.ndarray, scale: Scale, groups: np.ndarray) -> tuple[np.ndarray, Scale]:
    """Each group's summed counts, or the mean of its unlogged values, and their scale. Groups count from 0."""
    values = np.nan_to_num(values)
    if scale in (*LOGS, "log2-counts"):
        values = {"ln": np.e, "log10": 10.0}.get(scale, 2.0) ** values - 1
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    sums = np.hstack([members @ values[:, start : start + 1024] for start in range(0, values.shape[1], 1024)])
    return (sums, "counts") if scale in COUNTS else (sums / np.bincount(groups)[:, None], "tpm")
