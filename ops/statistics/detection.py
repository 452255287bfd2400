"""Genes that are detected in one class and not in another, which a test of the measured values cannot see."""

import numpy as np
from scipy.special import gammaln

_ENOUGH_PATIENTS = 30  # in each class, for Fisher's p-values to be as small as they need be
_UNREMARKABLE = 0.2  # a p-value


def detection_p_values(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Fisher's exact test for each gene, as the number of genes that chance would take as far.

    A gene that is always detected cannot be a false finding of this test, so it must not count against the others
    (Heyse 2011). Among genes with equally many detections, those that do not change are estimated from the large
    p-values (Storey 2002). With few patients, only both together leave any power.

    Parameters
    ----------
    first, second
        Patients × genes, true where detected. The genes are all that were measured, filtered or not.

    Returns
    -------
    For each gene, the expected number of unchanged genes with a p-value as small as its own, over the number of genes.
    """
    sizes, found = (len(first), len(second)), first.sum(axis=0)
    totals, which, genes = np.unique(found + second.sum(axis=0), return_inverse=True, return_counts=True)
    p_values, nulls = np.ones(len(found)), []
    for place, total in enumerate(totals):
        least, chances, by_outcome = _fisher(total, *sizes)
        p_values[which == place] = by_outcome[found[which == place] - least]
        if min(sizes) < _ENOUGH_PATIENTS:
            unremarkable = (p_values[which == place] > _UNREMARKABLE).sum() + 1
            unchanged = min(genes[place], unremarkable / chances[by_outcome > _UNREMARKABLE].sum())
            nulls.append(np.stack([by_outcome, chances * unchanged]))
    if not nulls:
        return p_values
    levels, weights = np.hstack(nulls)
    order = np.argsort(levels)
    reached = np.searchsorted(levels[order], p_values * (1 + 1e-9), side="right") - 1
    return np.minimum(np.cumsum(weights[order])[reached] / len(found), 1)


def _fisher(total: int, first: int, second: int) -> tuple[int, np.ndarray, np.ndarray]:
    """Of `total` detections: the fewest that the first class can have, and each outcome's chance and p-value."""
    counts = np.arange(max(total - second, 0), min(total, first) + 1)
    logs = -(gammaln(counts + 1) + gammaln(first - counts + 1))
    logs -= gammaln(total - counts + 1) + gammaln(second - total + counts + 1)
    chances = np.exp(logs - logs.max())
    chances /= chances.sum()
    ordered = np.sort(chances)
    no_likelier = np.searchsorted(ordered, chances * (1 + 1e-7), side="right") - 1
    return int(counts[0]), chances, np.minimum(np.cumsum(ordered)[no_likelier], 1)
