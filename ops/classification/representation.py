"""Classifiers that write a sample as a mix of the training samples, through their Gram matrix."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from oncosift.ops.classification.base import Classifier
from oncosift.ops.classification.coding import sparse_codes
from oncosift.ops.factorization.starts import leading_singular
from oncosift.ops.selection.scores import f_scores
from oncosift.ops.statistics.scaling import training_range, unit_range

PENALTIES = {"lcsr-lsc": 0.05, "lcsr-c": 0.05, "src": 0.01, "nnls": 0.0, "lsrc": 0.01}
_LEAST_COEFFICIENT = 3e-5
_LARGEST_WEIGHT = 0.999  # a quantile of F: one perfect separator must not silence all other genes


@dataclass(frozen=True)
class Explanation:
    codes: np.ndarray  # (sample, training sample)
    residuals: np.ndarray  # (sample, class): what the class's own coefficients leave of a unit sample


def codes_of(method: str, gram: np.ndarray, products: np.ndarray, penalty: float) -> np.ndarray:
    """For training and new samples of unit length; `products` has a row Xᵀy for each new one."""
    if method == "lsrc":
        return np.linalg.solve(gram + penalty * np.eye(len(gram)), products.T).T
    if method in ("src", "nnls"):
        return sparse_codes(gram, products, penalty, signed=method == "src")
    codes = sparse_codes(gram, products, penalty * np.maximum(gram.diagonal() + 1 - 2 * products, 0))
    if method == "lcsr-lsc":
        for code, product in zip(codes, products, strict=True):
            kept = np.flatnonzero(code >= _LEAST_COEFFICIENT)
            code[:] = 0
            code[kept] = np.linalg.solve(gram[np.ix_(kept, kept)] + 1e-10 * np.eye(len(kept)), product[kept])
    return codes


class RepresentationClassifier(Classifier):
    """LCSR-LSC, LCSR-C, SRC, NNLS or LSRC: the class whose own coefficients leave the least residual.

    Genes are scaled to 0..1 and never centred, because centred samples sum to zero and any one is
    then a mix of the others. With `complement` a gene also enters as 1 minus itself; otherwise unit
    length would erase a class that is merely lower in all its markers. `components` keeps that many
    uncentred principal axes.
    """

    def __init__(
        self,
        method: str = "lcsr-lsc",
        *,
        penalty: float | None = None,
        gene_weights: bool = True,
        complement: bool = True,
        components: int | None = None,
    ) -> None:
        self.method, self.penalty, self.components = method, penalty, components
        self.gene_weights, self.complement = gene_weights, complement

    def fit(self, X: Any, y: Any) -> Self:
        X, self.training_classes_ = self._training_data(X, y)
        if self.method not in PENALTIES or (self.penalty or 0) < 0:
            raise ValueError(f"method must be one of {', '.join(PENALTIES)}, with a penalty of 0 or more")
        self.limits_, self.weights_, self.axes_ = training_range(X), np.ones(X.shape[1]), None
        if self.gene_weights:
            scores = f_scores(X.T, self.training_classes_)
            self.weights_ = np.minimum(scores, np.quantile(scores, _LARGEST_WEIGHT)) if scores.any() else self.weights_
        if self.components and self.components < min(X.shape):
            self.axes_ = leading_singular(self._unit(X), self.components)[2]
        self.training_ = self._unit(X)
        return self

    def _unit(self, X: np.ndarray) -> np.ndarray:
        values = unit_range(X, self.limits_)
        if self.complement:
            # x − ½ and one constant column have the products of (x, 1 − x), at half the width.
            values -= 0.5
            values *= self.weights_
            values = np.column_stack([values, np.full(len(values), np.linalg.norm(self.weights_) / 2)])
        else:
            values *= self.weights_
        values = values if self.axes_ is None else values @ self.axes_.T
        values /= np.maximum(np.sqrt(np.einsum("ij,ij->i", values, values)), 1e-300)[:, None]
        return values

    def explain(self, X: Any) -> Explanation:
        products, gram = self._unit(self._new_data(X)) @ self.training_.T, self.training_ @ self.training_.T
        codes = codes_of(self.method, gram, products, PENALTIES[self.method] if self.penalty is None else self.penalty)
        squares = []
        for number in range(len(self.classes_)):
            own = np.flatnonzero(self.training_classes_ == number)
            part = codes[:, own]
            squares.append(1 + ((part @ gram[np.ix_(own, own)] - 2 * products[:, own]) * part).sum(axis=1))
        return Explanation(codes, np.sqrt(np.maximum(np.column_stack(squares), 0)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Shares of the inverse squared residuals: a confidence, not a calibrated probability."""
        closeness = 1 / (self.explain(X).residuals ** 2 + 1e-12)
        return closeness / closeness.sum(axis=1, keepdims=True)
