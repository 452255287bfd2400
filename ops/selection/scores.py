"""How well a signal separates classes. Signals are (gene, sample), and classes are numbers from 0."""

import numpy as np

_NO_SCATTER = 1e-12  # of the total: a perfect separator gets a large score, not an infinite one


def class_scatter(signals: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each signal's scatter between classes, and within them."""
    members = np.eye(classes.max() + 1, dtype=signals.dtype)[classes]
    centred = signals - signals.mean(axis=1, keepdims=True)
    between = (centred @ members) ** 2 @ (1 / np.maximum(members.sum(axis=0), 1))
    return between.astype(float), np.maximum(np.einsum("ij,ij->i", centred, centred) - between, 0, dtype=float)


def scatter_ratio(between: np.ndarray, within: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Scaled by the degrees of freedom, so that for a plain gene it is ANOVA's F. A constant gene has 0."""
    count = len(np.unique(classes))
    ratio = between / _above_nothing(within, between)
    return ratio * max(len(classes) - count, 1) / max(count - 1, 1)


def f_scores(signals: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return scatter_ratio(*class_scatter(signals, classes), classes)


def pair_separations(signals: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(gene, pair): the squared gap of two class means over the within-class variance; and each pair's weight."""
    members = classes[:, None] == np.unique(classes)
    sizes = members.sum(axis=0)
    first, second = np.triu_indices(len(sizes), 1)
    means = signals @ (members / sizes)
    between, within = class_scatter(signals, classes)
    variances = _above_nothing(within, between) / max(len(classes) - len(sizes), 1)
    return (means[:, first] - means[:, second]) ** 2 / variances[:, None], sizes[first] * sizes[second]


def _above_nothing(within: np.ndarray, between: np.ndarray) -> np.ndarray:
    return np.maximum(within, _NO_SCATTER * (between + within) + 1e-200)


def frequency_scores(
    frequencies: np.ndarray, coefficients: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct frequency, its multiplicity and its score. Pooling removes the choice of eigenvectors."""
    starts = np.flatnonzero(np.diff(frequencies, prepend=-1) > 1e-9)
    between, within = (np.add.reduceat(scatter, starts) for scatter in class_scatter(coefficients, classes))
    return (
        frequencies[starts].round(9) + 0,
        np.diff(starts, append=len(frequencies)),
        scatter_ratio(between, within, classes),
    )
