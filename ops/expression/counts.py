"""Counts to log-CPM with TMM normalisation (Robinson and Oshlack 2010), as edgeR computes them."""

import numpy as np
from scipy.special import fdtrc

from oncosift.ops.expression.ranks import average_ranks

_FEWEST_GENES = 50
_LEAST_COUNT = 10
_LEAST_TOTAL = 15
_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05
_PRIOR_COUNT = 2
# Droplet libraries are too shallow for ten reads of any but a few genes.
_SHALLOW_LIBRARY = 100_000
_DETECTED_SHARE = 0.1  # of the smallest class; even a marker is missed in most of its cells


def expressed(counts: np.ndarray, smallest_class: int) -> np.ndarray:
    """Genes with about ten reads in as many samples as the smallest class has: `filterByExpr`."""
    sizes = np.maximum(np.nansum(counts, axis=1), 1)
    typical = np.median(sizes)
    needed = smallest_class if smallest_class <= 10 else 10 + 0.7 * (smallest_class - 10)
    if typical < _SHALLOW_LIBRARY and len(counts) > 100:
        detections = (counts > 0).sum(axis=0)
        return detections >= min(needed, max(_DETECTED_SHARE * smallest_class, 3))
    enough = counts >= (_LEAST_COUNT * sizes / typical)[:, None]
    return (enough.sum(axis=0) >= needed - 1e-9) & (np.nansum(counts, axis=0) >= _LEAST_TOTAL)


def depth_may_be_biology(counts: np.ndarray, classes: np.ndarray) -> bool:
    """Whether a panel too small for TMM has libraries that differ by class, by an F test of their logs at 1%."""
    if counts.shape[1] >= _FEWEST_GENES or len(counts) <= classes.max() + 1:
        return False
    sizes = np.log(np.maximum(np.nansum(counts, axis=1), 1) * tmm_factors(counts, pooled_sample(counts)))
    means = (np.bincount(classes, sizes) / np.bincount(classes))[classes]
    between, within = classes.max(), len(sizes) - classes.max() - 1
    ratio = means.var() / between / max((sizes - means).var() / within, 1e-12)
    return bool(fdtrc(between, within, ratio) < 0.01 and np.ptp(means) > np.log(1.2))


def pooled_sample(counts: np.ndarray) -> np.ndarray:
    """A sample of the mean library size, with each gene's mean share. It is no one's own."""
    sizes = np.maximum(np.nansum(counts, axis=1), 1)
    return np.nansum(counts * (sizes.mean() / sizes)[:, None], axis=0) / np.maximum((counts >= 0).sum(axis=0), 1)


def reference_sample(counts: np.ndarray) -> np.ndarray:
    """The sample whose upper quartile is the most typical."""
    quartiles = np.nanquantile(counts, 0.75, axis=1) / np.maximum(np.nansum(counts, axis=1), 1)
    if np.median(quartiles) < 1e-20:
        return counts[np.nansum(np.sqrt(counts), axis=1).argmax()]
    return counts[np.abs(quartiles - quartiles.mean()).argmin()]


def tmm_factors(counts: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Each sample against the reference alone, so a new sample needs no others."""
    return np.array([_tmm_factor(sample, reference) for sample in counts])


def _tmm_factor(sample: np.ndarray, reference: np.ndarray) -> float:
    size, reference_size = np.nansum(sample), np.nansum(reference)
    both = (sample > 0) & (reference > 0)
    if not both.any():
        return 1.0
    own, other = sample[both] / size, reference[both] / reference_size
    ratios = np.log2(own / other)
    kept = np.ones(len(ratios), bool)
    for values, trim in ((ratios, _RATIO_TRIM), (np.log2(own) + np.log2(other), _ABUNDANCE_TRIM)):
        ranks, cut = average_ranks(values), np.floor(len(values) * trim)
        kept &= (ranks >= cut + 1) & (ranks <= len(values) - cut)
    variances = ((1 - own) / sample[both] + (1 - other) / reference[both])[kept]
    return float(2 ** np.average(ratios[kept], weights=1 / variances)) if kept.any() and variances.all() else 1.0


def log_cpm(counts: np.ndarray, sizes: np.ndarray, mean_size: float) -> np.ndarray:
    """The added count grows with the library, so that zeros are alike in all samples."""
    sizes = np.maximum(sizes, 1)[:, None]
    prior = _PRIOR_COUNT * sizes / mean_size
    return np.log2((counts + prior) / (sizes + 2 * prior) * 1e6)
