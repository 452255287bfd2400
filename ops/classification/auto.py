"""The default classifier: a blend of ridge classifiers, chosen by cross-validation on the training set."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax

from oncosift.ops.classification.base import Classifier
from oncosift.ops.selection.ranking import top_genes
from oncosift.ops.selection.scores import f_scores
from oncosift.ops.statistics.folds import assign_folds

_PANEL = 50
# For all genes alike, weighted by √F, weighted by F, and the panel; as shares of a sample's mean squared length.
_RIDGES = (0.01, 0.01, 0.01, 0.3)
_USUAL_BLEND = np.array([1, 1, 1, 0]) / 3
_CLEARLY_BETTER = 2.0  # standard errors
_WORTHWHILE = 0.02  # of log-loss; a smaller gain changes no call
_FEWEST_GENES_TO_LEVEL = 50  # with fewer, a sample's own mean and spread are signal
_INNER_FOLDS = 5
_MOST_INNER_SAMPLES = 1000
_SHARPNESS = np.geomspace(0.25, 32, 43)


class AutoClassifier(Classifier):
    """Its chains differ in whether each sample is levelled, and in how much they favour genes of high F.

    Out-of-fold scores choose the blend and calibrate the probabilities. `groups` keeps one patient's
    samples in one inner fold.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        X, classes = self._training_data(X, y)
        targets = np.eye(len(self.classes_))[classes]
        views = _views(X)
        self.means_, self.spreads_ = views.mean(axis=1, keepdims=True), views.std(axis=1, keepdims=True)
        self.spreads_[self.spreads_ <= 1e-12 * np.abs(self.means_)] = np.inf
        views -= self.means_
        views /= self.spreads_
        views = views.astype(np.float32)
        rows = np.sort(np.random.default_rng(0).permutation(len(X))[:_MOST_INNER_SAMPLES])
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        folds = assign_folds(targets[rows] > 0, groups[rows], _INNER_FOLDS, self.random_state or 0)
        scores = _out_of_fold(views[:, rows], classes[rows], targets[rows], folds)
        self.blend_, self.sharpness_ = _chosen_blend(scores, targets[rows], len(views))
        chains = [
            weights[:, None] ** 2 * (view.T @ _duals(_gram(view, weights), targets, ridge))
            for view in views
            for weights, ridge in zip(_gene_weights(view, classes), _RIDGES, strict=True)
        ]
        self.coef_ = (
            (np.array(chains) * self.blend_[:, None, None]).reshape(len(views), -1, *chains[0].shape).sum(axis=1)
        )
        self.intercept_ = targets.mean(axis=0)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        views = (_views(self._new_data(X)) - self.means_) / self.spreads_
        return softmax(self.sharpness_ * ((views @ self.coef_).sum(axis=0) + self.intercept_), axis=1)


def _views(values: np.ndarray) -> np.ndarray:
    if values.shape[1] < _FEWEST_GENES_TO_LEVEL:
        return np.array([values])
    centred = values - values.mean(axis=1, keepdims=True)
    return np.array([values, centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)])


def _gene_weights(standard: np.ndarray, classes: np.ndarray) -> Iterator[np.ndarray]:
    scores = np.minimum(f_scores(standard.T, classes), 100 * len(classes))
    panel = np.isin(np.arange(len(scores)), top_genes(scores, _PANEL))
    for weights in (np.ones(len(scores)), np.sqrt(scores), scores, panel):
        yield (weights / (np.linalg.norm(weights) or 1)).astype(np.float32)


def _gram(standard: np.ndarray, weights: np.ndarray) -> np.ndarray:
    used = np.flatnonzero(weights)
    weighted = standard * weights if 2 * len(used) > len(weights) else standard[:, used] * weights[used]
    return (weighted @ weighted.T).astype(np.float64)


def _duals(gram: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
    """For a Gram matrix of centred samples. Weights of unit length give it a mean diagonal of 1."""
    return np.linalg.solve(gram + ridge * np.eye(len(gram)), targets - targets.mean(axis=0))


def _out_of_fold(views: np.ndarray, classes: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """(chain, sample, class)."""
    by_chain: dict[tuple[int, int], np.ndarray] = {}
    for fold in np.unique(folds):
        train, test = (folds != fold) | (folds == fold).all(), folds == fold
        for place, view in enumerate(views):
            for kind, weights in enumerate(_gene_weights(view[train], classes[train])):
                gram = _gram(view, weights)
                gram -= gram[train].mean(axis=0)
                gram = (gram - gram[:, train].mean(axis=1, keepdims=True))[:, train]
                scores = gram[test] @ _duals(gram[train], targets[train], _RIDGES[kind]) + targets[train].mean(axis=0)
                by_chain.setdefault((place, kind), np.empty(targets.shape))[test] = scores
    return np.array([*by_chain.values()])


def _chosen_blend(scores: np.ndarray, targets: np.ndarray, views: int) -> tuple[np.ndarray, float]:
    """The usual blend, unless one weighting alone is clearly better. Small samples cannot fit free weights."""
    blends = np.tile(np.vstack([_USUAL_BLEND, np.eye(len(_RIDGES))]), views) / views
    sharpness, losses = zip(*(_calibrated(own, targets) for own in np.tensordot(blends, scores, 1)), strict=True)
    gains = losses[0] - np.array(losses)
    clear = gains.mean(axis=1) > _CLEARLY_BETTER * gains.std(axis=1) / np.sqrt(len(targets)) + _WORTHWHILE
    best = int(np.argmax(gains.mean(axis=1) * clear))
    return blends[best], sharpness[best]


def _calibrated(scores: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The best sharpness, and each sample's log-loss at it.

    Targets are softened by one pseudo-sample, or a flawless validation would claim certainty.
    """
    softened = (targets * len(targets) + 1 / targets.shape[1]) / (len(targets) + 1)
    losses = -(softened * log_softmax(_SHARPNESS[:, None, None] * scores, axis=2)).sum(axis=2)
    best = losses.sum(axis=1).argmin()
    return float(_SHARPNESS[best]), losses[best]
