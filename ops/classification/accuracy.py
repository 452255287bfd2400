"""Accuracy from repeated validation, with intervals that count patients, not repeats."""

from dataclasses import dataclass, replace

import numpy as np

_Z = 1.959964


@dataclass(frozen=True)
class Share:
    value: float
    patients: float  # the effective number

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        pull = _Z**2 / self.patients
        half = _Z * np.sqrt((self.value * (1 - self.value) + pull / 4) / self.patients)
        return max((self.value + pull / 2 - half) / (1 + pull), 0), min((self.value + pull / 2 + half) / (1 + pull), 1)

    def cross_validated(self) -> "Share":
        """Each patient is tested once, but also trains the folds that test all the others.

        Every pair of patients thus counts twice, which can double the variance, and does so where there is no signal.
        """
        return replace(self, patients=self.patients / 2)


def weighted_share(correct: np.ndarray, patients: np.ndarray, weights: np.ndarray | None = None) -> Share:
    """`correct` is each sample's share of right calls. A patient's samples are taken as one piece of evidence."""
    weights = np.ones(len(correct)) if weights is None else weights
    by_patient = np.bincount(patients, weights)
    return Share(float(np.average(correct, weights=weights)), by_patient.sum() ** 2 / (by_patient @ by_patient))


def balanced_share(correct: np.ndarray, patients: np.ndarray, classes: np.ndarray) -> Share:
    return weighted_share(correct, patients, 1 / np.bincount(classes)[classes])


def permuted_classes(classes: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Labels under no effect. Groups of one class swap labels whole; mixed groups shuffle their own."""
    permuted = classes.copy()
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.unique(groups, return_counts=True)[1])[:-1])
    pure = [rows for rows in members if not np.ptp(classes[rows])]
    for rows in members:
        permuted[rows] = rng.permutation(classes[rows])
    for rows, donor in zip(pure, rng.permutation(len(pure)), strict=True):
        permuted[rows] = classes[pure[donor][0]]
    return permuted
