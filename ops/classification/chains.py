"""Chains of selector → reducer → classifier on prepared values."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from oncosift.ops.classification.steps import make_step

# Raise this whenever the same values and chain would give other predictions.
CLASSIFICATION_VERSION = 2
NONE = "none"


@dataclass(frozen=True)
class Chain:
    selector: str = NONE
    reducer: str = NONE
    classifier: str = "auto"

    def __str__(self) -> str:
        return " → ".join(step for step in vars(self).values() if step != NONE)

    def check(self) -> None:
        for kind, text in vars(self).items():
            if text != NONE or kind == "classifier":
                make_step(kind, text)


def fit_step(
    kind: str, text: str, values: np.ndarray, classes: np.ndarray, groups: np.ndarray, seed: int
) -> BaseEstimator:
    step = make_step(kind, text, seed)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return step.fit(values, classes, **{"groups": groups} if has_fit_parameter(step, "groups") else {})
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"{text} cannot be fitted on {len(values)} samples × {values.shape[1]} genes: {error}"
        ) from error


def predict_chains(
    chains: Sequence[Chain], train: np.ndarray, classes: np.ndarray, groups: np.ndarray, test: np.ndarray, seed: int
) -> np.ndarray:
    """(chain, test sample). A step that chains share is fitted once."""
    if not np.ptp(classes):
        return np.full((len(chains), len(test)), classes[0])

    def through(kind: str, text: str, both: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        if text == NONE:
            return both
        step = fit_step(kind, text, both[0], classes, groups, seed)
        return step.transform(both[0]), step.transform(both[1])

    selected = cache(lambda selector: through("selector", selector, (train, test)))
    reduced = cache(lambda selector, reducer: through("reducer", reducer, selected(selector)))
    predictions = []
    for chain in chains:
        known, new = reduced(chain.selector, chain.reducer)
        predictions.append(fit_step("classifier", chain.classifier, known, classes, groups, seed).predict(new))
    return np.array(predictions)
