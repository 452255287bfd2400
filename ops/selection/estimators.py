"""The selectors as scikit-learn estimators."""

from dataclasses import fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from oncosift.ops.selection.methods import METHODS, GraphFilter, Method, Picking, select_genes


class _GeneSelector(SelectorMixin, BaseEstimator):
    """After `fit`, `ranking_` has the chosen columns, best first, and `scores_` every column's score."""

    def __init__(self, count: int = 20) -> None:
        self.count = count

    def _method(self) -> Method:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        check_classification_targets(y)
        selection = select_genes(X, np.unique(y, return_inverse=True)[1], self.count, self._method())
        self.ranking_, self.scores_, self.network_ = selection.genes, selection.scores, selection.network
        self.mean_, self.scale_ = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.ranking_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class AnovaSelector(_GeneSelector):
    """The genes of highest F."""

    def _method(self) -> Method:
        return METHODS["anova"]


class MrmrSelector(_GeneSelector):
    """Minimum redundancy, maximum relevance."""

    def _method(self) -> Method:
        return METHODS["mrmr"]


class PairSelector(_GeneSelector):
    """mRMR in which each pick serves the pairs of classes that are least separated so far."""

    def _method(self) -> Method:
        return METHODS["pairs"]


class GraphFilterSelector(_GeneSelector):
    """Scores each gene's signal after a filter on the gene network.

    `transform` gives the genes' own values, or with `filtered` their standardised, filtered ones.
    """

    def __init__(
        self,
        count: int = 20,
        *,
        graph: str = GraphFilter.graph,
        correlation: str = GraphFilter.correlation,
        threshold: float | str = GraphFilter.threshold,
        neighbours: int = GraphFilter.neighbours,
        signed: bool = GraphFilter.signed,
        response: str = GraphFilter.response,
        order: int = GraphFilter.order,
        picking: Picking = "pairs",
        filtered: bool = False,
    ) -> None:
        super().__init__(count)
        self.graph, self.correlation, self.threshold, self.neighbours = graph, correlation, threshold, neighbours
        self.signed, self.response, self.order, self.picking, self.filtered = signed, response, order, picking, filtered

    def _filter(self) -> GraphFilter:
        return GraphFilter(**{field.name: getattr(self, field.name) for field in fields(GraphFilter)})

    def _method(self) -> Method:
        return Method(self._filter(), self.picking)

    def transform(self, X: Any) -> np.ndarray:
        if not self.filtered:
            return super().transform(X)
        support = self.get_support()
        assert self.network_ is not None
        standard = (validate_data(self, X, reset=False) - self.mean_) / self.scale_
        return self._filter().apply(self.network_, standard.T.astype(np.float64))[support].T
