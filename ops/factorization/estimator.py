"""NMF, GNMF, RGNMF and LGNMF as one scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.neighbors import kneighbors_graph
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from oncosift.ops.classification.coding import sparse_codes
from oncosift.ops.factorization.solver import Penalties, Problem
from oncosift.ops.factorization.starts import leading_singular, random_start, svd_start
from oncosift.ops.statistics.scaling import training_range, unit_range

# Raise this whenever the same values and settings would give other factors.
FACTORIZATION_VERSION = 1
METHODS = ("nmf", "gnmf", "rgnmf", "lgnmf")


class GraphNMF(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """`components_` holds the metagenes, of unit length.

    Genes are scaled to 0..1 first, unless `rescale` is off. `low_rank` and `sparsity` are relative to
    the data's last kept singular value, so they mean the same on any scale. Training samples are
    projected like new ones, so `fit_transform` equals `transform`.
    """

    def __init__(
        self,
        n_components: int = 20,
        *,
        method: str = "lgnmf",
        smoothness: float = 0.1,
        neighbours: int = 5,
        low_rank: float = 0.2,
        sparsity: float = 0.01,
        rescale: bool = True,
        init: str = "svd",
        tol: float = 2e-5,
        max_iter: int = 2000,
        random_state: int | None = None,
    ) -> None:
        self.n_components, self.method, self.smoothness, self.neighbours = n_components, method, smoothness, neighbours
        self.low_rank, self.sparsity, self.rescale, self.init = low_rank, sparsity, rescale, init
        self.tol, self.max_iter, self.random_state = tol, max_iter, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64, order="C")
        self._check_settings(*X.shape)
        self.limits_ = training_range(X)
        values = self._non_negative(X)
        left, singular, right = leading_singular(values, self.n_components)
        if self.init == "svd":
            start = svd_start(left, singular, right)
        else:
            start = random_start(values, self.n_components, check_random_state(self.random_state))
        self.penalties_ = self._penalties(values, singular[-1])
        factors, self.objectives_, self.converged_ = Problem(values, self.penalties_).solve(
            start, self.tol, self.max_iter
        )
        largest_first = np.argsort(-np.linalg.norm(factors.coordinates, axis=1), kind="stable")
        self.components_, self.fitted_coordinates_ = (
            factors.metagenes[largest_first],
            factors.coordinates[largest_first].T,
        )
        self.n_iter_, self._n_features_out = len(self.objectives_), self.n_components
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        values = self._non_negative(validate_data(self, X, dtype=np.float64, reset=False))
        return sparse_codes(self.components_ @ self.components_.T, values @ self.components_.T)

    def relative_error(self, X: Any) -> float:
        """‖X − projection‖ / ‖X‖, after the scaling."""
        values = self._non_negative(np.asarray(X, np.float64))
        return float(np.linalg.norm(values - self.transform(X) @ self.components_) / (np.linalg.norm(values) or 1))

    def _check_settings(self, samples: int, genes: int) -> None:
        if self.method not in METHODS or self.init not in ("svd", "random"):
            raise ValueError(f"method must be one of {', '.join(METHODS)}, and init svd or random")
        if min(self.smoothness, self.low_rank, self.sparsity) < 0:
            raise ValueError("a penalty cannot be negative")
        if not 1 <= self.n_components <= min(samples, genes):
            raise ValueError(
                f"a rank of {self.n_components} needs at least as many samples and genes; "
                f"there are n_samples={samples} and n_features={genes}"
            )

    def _non_negative(self, values: np.ndarray) -> np.ndarray:
        if self.rescale:
            return unit_range(values, self.limits_)
        if values.min() < 0:
            raise ValueError("Negative values cannot be factorized; leave `rescale` on")
        return values

    def _penalties(self, values: np.ndarray, last_singular: float) -> Penalties:
        if self.method == "nmf" or len(values) < 2:
            return Penalties()
        nearest = kneighbors_graph(values, min(self.neighbours, len(values) - 1))
        graph = csr_array(self.smoothness * nearest.maximum(nearest.T))
        if self.method == "rgnmf":
            return Penalties(graph, coordinate_l1=self.sparsity, metagene_l1=self.sparsity * last_singular**2)
        return Penalties(graph, nuclear=self.low_rank * last_singular * (self.method == "lgnmf"))
