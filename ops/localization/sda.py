"""Stepwise discriminant analysis by Wilks' lambda."""

import numpy as np
from scipy.special import fdtrc
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from oncosift.ops.localization.scatter import Scatter

_COLLINEAR = 1e-8  # share of a feature's scatter that the chosen ones leave unexplained
_TIE = 1e-9  # ratios this close are equal, so that repeated columns are settled by index on any CPU


class _Swept:
    """A symmetric matrix under the sweep operator.

    A sweep is a rank-one update. Keeping the updates instead of applying them makes a step cost
    one column rather than the whole matrix.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix
        self._columns = np.empty((64, len(matrix)))
        self._pivots: list[float] = []
        self.diagonal = matrix.diagonal().copy()

    def sweep(self, k: int, scale: float) -> None:
        """Enter k (its pivot is positive) or remove it. `scale` is its size in the original matrix."""
        pivot, steps = self.diagonal[k], len(self._pivots)
        done = self._columns[:steps]
        column = self._matrix[k] - (done[:, k] / self._pivots) @ done
        column[k] = pivot - np.copysign(scale, pivot)
        if steps == len(self._columns):
            self._columns = np.vstack([self._columns, np.empty_like(self._columns)])
        self._columns[steps] = column
        self._pivots.append(pivot)
        self.diagonal -= column * column / pivot
        self.diagonal[k] = -scale * scale / pivot


def stepwise_select(scatter: Scatter, level: float) -> np.ndarray:
    """The features kept at significance `level`, in ascending order. The best one is always kept."""
    samples, groups = scatter.counts.sum(), np.count_nonzero(scatter.counts)
    total_scatter = scatter.total
    sizes = total_scatter.diagonal()
    rounding = samples * (1e-12 * np.abs(scatter.means).max(axis=0)) ** 2
    varies = sizes > rounding
    if groups < 2 or not varies.any():
        return np.array([varies.argmax()])
    within, total = _Swept(scatter.within), _Swept(total_scatter)
    chosen = np.zeros(len(sizes), bool)

    def significant(ratio: float, already_in: int) -> bool:
        freedom = samples - already_in - groups
        f = (1 - ratio) / max(ratio, 1e-300) * freedom / (groups - 1)
        return freedom > 0 and fdtrc(groups - 1, freedom, f) < level

    for _ in range(4 * len(sizes)):
        count = int(chosen.sum())
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(chosen, total.diagonal / within.diagonal, within.diagonal / total.diagonal)
        k = int(np.argmax(np.where(chosen, ratios, -np.inf)))
        if count < 2 or significant(ratios[k], count - 1):
            candidates = np.where(varies & ~chosen & (total.diagonal > _COLLINEAR * sizes), ratios, np.inf)
            k = int(np.argmax(candidates <= candidates.min() + _TIE))
            if np.isinf(candidates[k]) or (count and not significant(ratios[k], count)):
                break
        chosen[k] = not chosen[k]
        if chosen[k] and within.diagonal[k] <= _COLLINEAR * sizes[k]:
            break  # the groups are fully separated
        within.sweep(k, sizes[k])
        total.sweep(k, sizes[k])
    return chosen.nonzero()[0]


def label_set_groups(labels: np.ndarray) -> np.ndarray:
    """A group number for each distinct class or row of labels, so that multi-label samples take part."""
    return np.unique(labels, axis=0 if labels.ndim > 1 else None, return_inverse=True)[1]


class StepwiseDiscriminant(SelectorMixin, BaseEstimator):
    """Selects features by stepwise discriminant analysis. `y` holds classes or rows of labels."""

    def __init__(self, level: float = 1e-4) -> None:
        self.level = level

    def fit(self, X: np.ndarray, y: np.ndarray) -> "StepwiseDiscriminant":
        X, y = validate_data(self, X, y, multi_output=True)
        self.selected_ = stepwise_select(Scatter.of(X, label_set_groups(y)), self.level)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
