"""A fitted reducer or classifier as plain arrays, and a predictor made from those arrays without fitting anything.

scikit-learn's estimators keep their state in private attributes that change between releases, so each of those in
STEPS is rewritten as a small predictor here. Any other estimator is stored by its fitted attributes.
"""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from oncosift.ops.classification.steps import make_step

_SAMPLES = ("samples", "training_", "support_vectors")
_ABOUT_THE_FIT = ("fitted_coordinates_", "objectives_")
_ATTRIBUTES, _NEIGHBOURS = "attributes", "neighbours"


@dataclass(frozen=True)
class FittedStep:
    form: str  # how the arrays predict
    arrays: dict[str, np.ndarray]
    scalars: dict[str, Any] = field(default_factory=dict)

    @property
    def holds_samples(self) -> bool:
        return any(name in self.arrays for name in _SAMPLES)

    def predictor(self, kind: str, text: str) -> Any:
        """It has `transform` or `predict`, and whatever else of `predict_proba` and `explain` the estimator had."""
        if self.form == _NEIGHBOURS:  # fitting only indexes the samples
            return make_step(kind, text).fit(self.arrays["samples"], self.arrays["classes"])
        if self.form != _ATTRIBUTES:
            return _FORMS[self.form](**self.arrays, **self.scalars)
        estimator = make_step(kind, text)
        vars(estimator).update(self.arrays | self.scalars)
        return estimator


def as_arrays(estimator: BaseEstimator, values: np.ndarray, classes: np.ndarray) -> FittedStep:
    """`estimator` was fitted on these `values` and `classes`, which count from 0."""
    name = type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__
    if name == "KNeighborsClassifier":
        return FittedStep(_NEIGHBOURS, {"samples": values, "classes": classes})
    if name in _REWRITES:
        predictor = _REWRITES[name](estimator, values)
        form, state = next(form for form, kind in _FORMS.items() if type(predictor) is kind), vars(predictor)
    else:
        left_out = {*estimator.get_params(), *_ABOUT_THE_FIT}
        form, state = _ATTRIBUTES, {key: value for key, value in vars(estimator).items() if key not in left_out}
    state = {key: value.item() if isinstance(value, np.generic) else value for key, value in state.items()}
    arrays = {key: value for key, value in state.items() if isinstance(value, np.ndarray) and value.dtype != object}
    scalars = {key: value for key, value in state.items() if isinstance(value, int | float | str | None)}
    return FittedStep(form, arrays, scalars)


class _ByProbability:
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


@dataclass
class Projection:
    mean: np.ndarray
    axes: np.ndarray

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean) @ self.axes.T


@dataclass
class LocalEmbedding:
    """A sample is placed among its neighbours' coordinates by the weights that best rebuild it from them."""

    samples: np.ndarray
    coordinates: np.ndarray
    neighbours: int
    ridge: float

    def transform(self, X: np.ndarray) -> np.ndarray:
        nearest = np.argsort((self.samples**2).sum(axis=1) - 2 * X @ self.samples.T, axis=1)[:, : self.neighbours]
        placed = []
        for sample, near in zip(X, nearest, strict=True):
            offsets = self.samples[near] - sample
            gram = offsets @ offsets.T
            weights = np.linalg.solve(gram + self.ridge * (np.trace(gram) or 1) * np.eye(len(near)), np.ones(len(near)))
            placed.append(weights / weights.sum() @ self.coordinates[near])
        return np.array(placed)


@dataclass
class Softmax(_ByProbability):
    weights: np.ndarray  # (class, gene)
    intercepts: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return softmax(X @ self.weights.T + self.intercepts, axis=1)


@dataclass
class NaiveBayes(_ByProbability):
    means: np.ndarray  # (class, gene)
    variances: np.ndarray
    priors: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        squares = [((X - mean) ** 2 / var).sum(axis=1) for mean, var in zip(self.means, self.variances, strict=True)]
        return softmax(np.log(self.priors) - (np.log(self.variances).sum(axis=1) + np.transpose(squares)) / 2, axis=1)


@dataclass
class Forest(_ByProbability):
    """All trees' nodes in one list. A leaf's children are itself."""

    roots: np.ndarray
    children: np.ndarray  # (node, left and right)
    genes: np.ndarray
    thresholds: np.ndarray
    shares: np.ndarray  # (node, class)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X, nodes = X.astype(np.float32), np.tile(self.roots, (len(X), 1))
        while True:
            goes_right = np.take_along_axis(X, self.genes[nodes], axis=1) > self.thresholds[nodes]
            following = self.children[nodes, goes_right.astype(int)]
            if np.array_equal(following, nodes):
                return self.shares[nodes].mean(axis=1)
            nodes = following


@dataclass
class PairwiseVotes:
    """An SVM for each pair of classes. With a linear kernel the weights are the genes', and no sample is kept."""

    mean: np.ndarray
    spread: np.ndarray
    weights: np.ndarray  # (pair, gene or support vector); above zero is the pair's first class
    intercepts: np.ndarray
    classes: int
    support_vectors: np.ndarray | None = None
    kernel: str = "linear"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def margins(self, X: np.ndarray) -> np.ndarray:
        X = (X - self.mean) / self.spread
        if self.support_vectors is not None:
            from sklearn.metrics.pairwise import pairwise_kernels

            settings = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
            X = pairwise_kernels(X, self.support_vectors, self.kernel, filter_params=True, **settings)
        return X @ self.weights.T + self.intercepts

    def predict(self, X: np.ndarray) -> np.ndarray:
        first, second = np.transpose([*combinations(range(self.classes), 2)])
        winners = np.where(self.margins(X) > 0, first, second)
        return np.array([np.bincount(votes).argmax() for votes in winners])


@dataclass(kw_only=True)
class CoupledVotes(PairwiseVotes):
    """With Platt's sigmoid for each pair, coupled by the second method of Wu, Lin and Weng (2004)."""

    sigmoids: np.ndarray  # (slope and offset, pair)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        wins, size = np.zeros((len(X), self.classes, self.classes)), self.classes
        first, second = np.triu_indices(size, 1)
        wins[:, first, second] = expit(-self.sigmoids[0] * self.margins(X) - self.sigmoids[1]).clip(1e-7, 1 - 1e-7)
        wins[:, second, first] = 1 - wins[:, first, second]
        quadratic = np.eye(size) * (wins**2).sum(axis=1)[:, None] - wins * wins.mT
        shares = np.linalg.solve(quadratic + 1, np.ones(size))  # adding 1 imposes a fixed sum
        return shares / shares.sum(axis=1, keepdims=True)


def _of_pca(pca: Any, _: np.ndarray) -> Projection:
    spreads = np.sqrt(pca.explained_variance_).clip(np.finfo(float).eps)[:, None] if pca.whiten else 1
    return Projection(pca.mean_, pca.components_ / spreads)


def _of_lda(lda: Any, _: np.ndarray) -> Softmax:
    if len(lda.coef_) > 1:
        return Softmax(lda.coef_, lda.intercept_)
    return Softmax(np.vstack([0 * lda.coef_, lda.coef_]), np.append(0, lda.intercept_))


def _of_forest(forest: Any, _: np.ndarray) -> Forest:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    genes, thresholds, shares = (
        np.concatenate([getattr(tree, name) for tree in trees]) for name in ("feature", "threshold", "value")
    )
    return Forest(roots, np.vstack(children), genes.clip(0), thresholds, shares[:, 0] / shares.sum(axis=2))


def _of_svm(pipeline: Any, values: np.ndarray) -> PairwiseVotes:
    scaler, svm = pipeline[0], pipeline[-1]
    count, owners = len(svm.classes_), np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
    sign = -1 if count == 2 else 1  # scikit-learn turns libsvm's sign round for two classes
    # libsvm keeps a support vector's coefficient against each other class in one row, skipping its own class.
    duals = sign * np.array(
        [
            svm.dual_coef_[second - 1] * (owners == first) + svm.dual_coef_[first] * (owners == second)
            for first, second in combinations(range(count), 2)
        ]
    )
    state = {"mean": scaler.mean_, "spread": scaler.scale_, "intercepts": sign * svm.intercept_, "classes": count}
    if svm.kernel == "linear":
        state["weights"] = duals @ svm.support_vectors_
    else:
        width = values.shape[1]
        gamma = {"scale": 1 / (width * (scaler.transform(values).var() or 1)), "auto": 1 / width}.get(svm.gamma)
        state |= {"weights": duals, "support_vectors": svm.support_vectors_, "gamma": gamma or svm.gamma}
        state |= {"kernel": svm.kernel, "degree": svm.degree, "coef0": svm.coef0}
    if svm.probability is True:
        return CoupledVotes(**state, sigmoids=np.array([svm.probA_, svm.probB_]))
    return PairwiseVotes(**state)


# These names and the predictors' fields are part of the stores' format.
_FORMS: dict[str, Any] = {
    "projection": Projection,
    "local embedding": LocalEmbedding,
    "softmax": Softmax,
    "naive Bayes": NaiveBayes,
    "forest": Forest,
    "pairwise votes": PairwiseVotes,
    "coupled votes": CoupledVotes,
}
_REWRITES: dict[str, Any] = {
    "PCA": _of_pca,
    "LocallyLinearEmbedding": lambda lle, values: LocalEmbedding(values, lle.embedding_, lle.n_neighbors, lle.reg),
    "LinearDiscriminantAnalysis": _of_lda,
    "GaussianNB": lambda bayes, _: NaiveBayes(bayes.theta_, bayes.var_, bayes.class_prior_),
    "RandomForestClassifier": _of_forest,
    "SVC": _of_svm,
}
