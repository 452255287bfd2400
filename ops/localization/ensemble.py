"""The ensemble: for each feature set, SDA with binary relevance and a chain, and a linear model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oncosift.ops.localization.linear import LinearSet, fit_linear, log_loss
from oncosift.ops.localization.sda import StepwiseDiscriminant
from oncosift.ops.localization.svm import SvmSet, fit_svms
from oncosift.ops.statistics.folds import Splits

# Raise this whenever the same data and settings would give another model.
LEARNING_VERSION = 1
CLASSIFIERS = ("binary_relevance", "chain", "linear")


@dataclass(frozen=True)
class SvmChoice:
    level: float
    gamma: float
    cost: float
    relative_gamma: bool


@dataclass(frozen=True)
class Member:
    """The classifiers of one feature set."""

    selected: np.ndarray
    svms: SvmSet
    linear: LinearSet | None

    def scores(self, values: np.ndarray) -> np.ndarray:
        """(classifier, sample, label), in the order of CLASSIFIERS."""
        margins = self.svms.scores(values[:, self.selected], chained=(False, True))
        return margins if self.linear is None else np.concatenate([margins, self.linear.scores(values)])


def fit_member(
    values: np.ndarray, labels: np.ndarray, splits: Splits, choice: SvmChoice, linear_costs: Sequence[float]
) -> tuple[Member, np.ndarray]:
    """The member fitted on all rows, and its out-of-fold scores over `splits`, which also set the linear C."""
    margins = np.empty((2, *labels.shape))
    log_odds = np.empty((len(linear_costs), *labels.shape))
    for train, test in splits:
        margins[:, test] = _fit_svm_part(values[train], labels[train], choice).scores(values[test])
        if linear_costs:
            log_odds[:, test] = fit_linear(values[train], labels[train], linear_costs).scores(values[test])
    member = _fit_svm_part(values, labels, choice)
    if not linear_costs:
        return member, margins
    best = int(log_loss(log_odds, labels).argmin())
    path = fit_linear(values, labels, linear_costs[: best + 1])
    linear = LinearSet(path.limits, path.weights[-1:], path.intercepts[-1:])
    return replace(member, linear=linear), np.concatenate([margins, log_odds[[best]]])


def _fit_svm_part(values: np.ndarray, labels: np.ndarray, choice: SvmChoice) -> Member:
    selected = StepwiseDiscriminant(choice.level).fit(values, labels).selected_
    svms = fit_svms(values[:, selected], labels, choice.gamma, [choice.cost], choice.relative_gamma, chain=True)
    return Member(selected, svms, None)


def ensemble_scores(member_scores: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """The mean over feature sets and classifiers. Each has its boundary at zero, so the mean does too."""
    return np.mean(member_scores, axis=(0, 1))
