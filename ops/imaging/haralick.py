"""Haralick's 13 statistics of co-occurrence matrices, as iLocator defines them."""

import numpy as np

from oncosift.ops.compiled import kernel
from oncosift.ops.imaging.cooccurrence import LEVELS, count_pairs

STATISTICS = (
    "asm",
    "contrast",
    "correlation",
    "variance",
    "homogeneity",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "entropy",
    "difference_variance",
    "difference_entropy",
    "information_1",
    "information_2",
)
HARALICK_NAMES = tuple(f"{name}_{angles}" for angles in ("straight", "diagonal") for name in STATISTICS)
_EPSILON = 1e-9


def haralick(plane: np.ndarray) -> np.ndarray:
    """The 26 of a plane of levels 0..31: the mean over 0° and 90°, then over 45° and 135°."""
    pairs, present = count_pairs(np.ascontiguousarray(plane))
    levels = present.nonzero()[0]
    values = np.zeros((4, len(STATISTICS)))
    for direction in range(4):
        _statistics(pairs[direction], levels, values[direction])
    return ((values[0::2] + values[1::2]) / 2).reshape(-1)


@kernel
def _entropy(shares: np.ndarray) -> float:
    total = 0.0
    for share in shares:
        if share > 0:
            total -= share * np.log2(share + _EPSILON)
    return total


@kernel
def _moment(shares: np.ndarray, centre: float, squared: bool) -> float:
    total = 0.0
    for k in range(len(shares)):
        total += shares[k] * (k - centre) * (k - centre if squared else 1.0)
    return total


@kernel
def _statistics(pairs: np.ndarray, levels: np.ndarray, out: np.ndarray) -> None:
    """A level's value is its rank among `levels`. Whatever is undefined stays 0."""
    marginal, sums, differences = np.zeros(LEVELS), np.zeros(2 * LEVELS), np.zeros(LEVELS)
    total, used = 0.0, 0
    for i in range(len(levels)):
        for level in levels:
            marginal[i] += pairs[levels[i], level]
        total += marginal[i]
        used += marginal[i] > 0
    if total == 0:
        return
    for i in range(len(levels)):
        marginal[i] /= total
    mean = _moment(marginal, 0.0, False)
    covariance = entropy = cross_entropy = product_entropy = 0.0
    for i in range(len(levels)):
        for j in range(i + 1):
            product = marginal[i] * marginal[j]
            if product == 0:
                continue
            copies = 1.0 if i == j else 2.0  # the upper triangle mirrors this one
            cell = pairs[levels[i], levels[j]] / total
            share = copies * cell
            log_product = np.log2(product + _EPSILON)
            product_entropy -= copies * product * log_product
            if cell > 0:
                cross_entropy -= share * log_product
                entropy -= share * np.log2(cell + _EPSILON)
                covariance += share * (i - mean) * (j - mean)
                sums[i + j] += share
                differences[i - j] += share
                out[0] += share * cell
                out[4] += share / (1 + (i - j) * (i - j))
    out[1] = _moment(differences, 0.0, True)
    out[3] = _moment(marginal, mean, True)
    out[5] = _moment(sums, 0.0, False)
    out[7] = _entropy(sums)
    out[6] = _moment(sums, out[7], True)
    out[8] = entropy
    out[9] = _moment(differences, _moment(differences, 0.0, False), True)
    out[10] = _entropy(differences)
    if used > 1:
        out[2] = covariance / out[3]
        out[11] = (entropy - cross_entropy) / _entropy(marginal)
        out[12] = np.sqrt(abs(1 - np.exp(-2 * (product_entropy - entropy))))
