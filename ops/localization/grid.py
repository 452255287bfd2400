"""The unit of work of the SVM search."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator

from oncosift.ops.localization.sda import StepwiseDiscriminant
from oncosift.ops.localization.svm import fit_svms


class SvmGrid(BaseEstimator):
    """SDA at one level, then binary relevance at every (gamma, C), with one kernel matrix a gamma."""

    def __init__(
        self,
        level: float = 1e-4,
        gammas: Sequence[float] = (1.0,),
        costs: Sequence[float] = (1.0,),
        relative_gamma: bool = False,
    ) -> None:
        self.level = level
        self.gammas = gammas
        self.costs = costs
        self.relative_gamma = relative_gamma

    def fit(self, X: np.ndarray, y: np.ndarray) -> "SvmGrid":
        self.selected_ = StepwiseDiscriminant(self.level).fit(X, y).selected_
        values = X[:, self.selected_]
        self.svms_ = [fit_svms(values, y, gamma, self.costs, self.relative_gamma) for gamma in self.gammas]
        return self

    def losses(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The Brier score at each (gamma, C) of the margins, read as 2p − 1.

        Accuracy on a small fold moves in steps too coarse to choose settings by.
        """
        unchained = [False] * len(self.costs)
        margins = np.array([svms.scores(X[:, self.selected_], unchained) for svms in self.svms_])
        return ((np.clip(margins, -1, 1) - np.where(y, 1, -1)) ** 2).mean(axis=(2, 3)) / 4
