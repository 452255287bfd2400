"""The posterior probability that a protein's label set differs in cancer."""

import numpy as np
from scipy.special import stdtrit
from scipy.stats import qmc

from oncosift.ops.compiled import kernel
from oncosift.ops.localization.decision import label_sets
from oncosift.ops.statistics.ttests import Estimate

_DRAWS = 2048
_PRIOR_CHANGED, _PRIOR_ROWS = 1, 10  # before any data, one protein in ten is taken to change
_ROWS_AT_ONCE = 256


def flat_prior_change(normal: Estimate, cancers: list[Estimate], thresholds: np.ndarray) -> np.ndarray:
    """The share of draws from the posteriors in which the label set differs, in the least favourable cancer.

    The draws are a fixed Sobol sequence, so a row's figure depends on no seed and no other row.
    """
    locations = normal.means.shape[1]
    uniform = qmc.Sobol(2 * locations, rng=0).random(_DRAWS).T
    sides = [(normal, uniform[:locations]), *((cancer, uniform[locations:]) for cancer in cancers)]
    tables = [(side.means, side.errors, *_t_draws(side.freedom, points)) for side, points in sides]
    shares = np.empty(len(thresholds))
    for start in range(0, len(shares), _ROWS_AT_ONCE):
        rows = np.s_[start : start + _ROWS_AT_ONCE]
        before, *afters = (
            _drawn_sets(
                np.array(means[rows], order="C"),
                errors[rows].copy(),
                index[rows],
                draws,
                thresholds[rows].copy(),
            )
            for means, errors, index, draws in tables
        )
        shares[rows] = np.min([np.count_nonzero(before != after, axis=1) for after in afters], axis=0)
    return (shares + 0.5) / (_DRAWS + 1)


def _t_draws(freedom: np.ndarray, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Draws for each distinct (location, degrees of freedom), and each cell's index into them."""
    index = np.empty(freedom.shape, np.int64)
    draws: list[np.ndarray] = []
    for location, points in enumerate(uniform):
        distinct, which = np.unique(freedom[:, location], return_inverse=True)
        index[:, location] = which + len(draws)
        draws.extend(stdtrit(distinct[:, None], points))
    return index, np.array(draws)


def _drawn_sets(
    means: np.ndarray, errors: np.ndarray, index: np.ndarray, draws: np.ndarray, thresholds: np.ndarray
) -> np.ndarray:
    sets = np.empty((len(means), _DRAWS), np.int64)
    scores, threshold = np.empty((means.shape[1], _DRAWS)), np.empty(_DRAWS)
    for row in range(len(means)):
        _draw(means[row], errors[row], index[row], draws, scores)
        threshold[:] = thresholds[row]
        sets[row] = label_sets(scores, threshold)
    return sets


@kernel
def _draw(means: np.ndarray, errors: np.ndarray, index: np.ndarray, draws: np.ndarray, out: np.ndarray) -> None:
    for location in range(len(means)):
        mean, error, standard = means[location], errors[location], draws[index[location]]
        for i in range(len(standard)):
            out[location, i] = mean + error * standard[i]


def with_estimated_prior(
    flat: np.ndarray, normal_sets: np.ndarray, cancer_sets: np.ndarray, p_difference: np.ndarray
) -> np.ndarray:
    """Replaces the flat prior's chance of a change by the share of changes that the screen supports.

    A flat prior treats the two conditions as unrelated, so it expects a change as often as two
    proteins taken at random differ. Dividing that out leaves a Bayes factor; EM finds the share.
    Scores on the boundary give unrelated sets by noise alone, so the share is capped by that of the
    rows whose scores differ at all: Storey's estimate from `p_difference`, which is (row, location).
    """
    codes = np.unique(np.vstack([normal_sets, cancer_sets]), axis=0, return_inverse=True)[1].reshape(2, -1)
    before, after = (np.bincount(side, minlength=codes.max() + 1) / len(side) for side in codes)
    unrelated = np.clip(1 - before @ after, 0.5, 0.95)
    factors = flat / (1 - flat) * (1 - unrelated) / unrelated
    p_any_location = 1 - (1 - np.fmin.reduce(p_difference, axis=1)) ** p_difference.shape[1]
    differing = max(len(flat) - 2 * int((p_any_location > 0.5).sum()), 0)
    share = _PRIOR_CHANGED / _PRIOR_ROWS
    for _ in range(200):
        posterior = share * factors / (share * factors + 1 - share)
        share = (np.minimum(posterior.sum(), differing) + _PRIOR_CHANGED) / (len(flat) + _PRIOR_ROWS)
    return posterior
