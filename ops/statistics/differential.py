"""Each class against a reference class, for every gene."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oncosift.ops.statistics.detection import detection_p_values
from oncosift.ops.statistics.linear_models import LinearFit, consensus_correlation, fit_genes
from oncosift.ops.statistics.moderation import fit_variance_prior
from oncosift.ops.statistics.ttests import Estimate

# Raise this whenever the same values and settings would give other figures.
DIFFERENTIAL_VERSION = 2
_TOLERATED_INFLATION = 1.1  # of the t statistics' variance


@dataclass(frozen=True)
class Differences:
    """Estimates are (gene, class), without the reference."""

    moderated: Estimate
    welch: Estimate
    mean: np.ndarray
    correlation: float  # within a patient: 0 if unpaired, 1 if each patient has a fixed effect
    by_class: np.ndarray  # for each class: it and the reference have variances of their own


def compare_classes(
    values: np.ndarray,
    classes: np.ndarray,
    covariates: np.ndarray,
    patients: np.ndarray,
    trend: bool,
    equal_variances: bool | None = None,
    moderate: bool = True,
) -> Differences:
    """Class 0 is the reference. `values` is samples × genes, `covariates` samples × terms.

    If every patient has samples of two classes or more, and none twice, the test is the paired
    one. Otherwise patients are a random effect, so that unpaired samples count too.
    The classes share each gene's variance, as in limma, unless that would overstate the evidence.
    Without `moderate`, no gene's variance borrows from the others'.
    """
    count = classes.max() + 1
    design = _design(classes, covariates)
    contrasts = np.s_[:, 1:count]
    sizes = np.bincount(patients)
    if sizes.max() == 1:
        correlation = 0.0
    elif sizes.min() > 1 and len(np.unique(patients * count + classes)) == len(classes):
        correlation = 1.0
    else:
        correlation = consensus_correlation(values, design, patients)
    complete = fit_genes(np.zeros((len(classes), 1)), design, patients, correlation)
    if np.isnan(complete.coefficients[contrasts]).any():
        raise ValueError(
            "the classes are confounded with the covariates or the patients, so their effects cannot be told apart"
        )
    if complete.freedom[0] < 1:
        raise ValueError(
            "there are too few samples for the classes, covariates and patients: no variance can be estimated"
        )
    fit, mean = fit_genes(values, design, patients, correlation), np.nanmean(values, axis=0)

    def posterior(variances: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not moderate:
            return np.where(variances > 0, variances, np.nan), freedom
        return fit_variance_prior(variances, freedom, mean if trend else None).moderate(variances, freedom)

    variances, freedom = posterior(fit.variances, fit.freedom)
    variances, freedom = (np.repeat(column[:, None], count - 1, axis=1) for column in (variances, freedom))
    by_class, means = np.zeros(count - 1, bool), [_mean_estimate(values[classes == number]) for number in range(count)]
    if correlation < 1 and not equal_variances:
        spreads = _class_variances(values, means, design, fit, classes, patients)
        for place in range(count - 1):
            pair = spreads[0], spreads[place + 1]
            if equal_variances is False or _pooling_overstates(pair, spreads):
                mixed, mixed_freedom = _mixture(pair, posterior)
                known = mixed > 0
                variances[known, place], freedom[known, place] = mixed[known], mixed_freedom[known]
                by_class[place] = True
    moderated = Estimate(fit.coefficients[contrasts], np.sqrt(fit.unscaled_variances[contrasts] * variances), freedom)
    reference, *others = means
    welch = Estimate(
        *map(np.column_stack, zip(*(vars(other.minus(reference)).values() for other in others), strict=True))
    )
    return Differences(moderated, welch, mean, correlation, by_class)


def m_values(proportions: np.ndarray) -> np.ndarray:
    """Log2 odds, whose spread does not shrink near 0 and 1 (Du et al. 2010). The margin keeps both ends finite."""
    proportions = proportions.clip(0, 1)
    return np.log2((proportions + 0.01) / (1.01 - proportions))


def _design(classes: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(classes)), np.eye(classes.max() + 1)[classes, 1:], covariates])


@dataclass(frozen=True)
class _ClassVariance:
    """Of each gene's residuals in one class."""

    variances: np.ndarray
    freedom: np.ndarray
    weights: np.ndarray  # in the variance of a difference of means: one over the class's size


def _class_variances(
    values: np.ndarray,
    means: list[Estimate],
    design: np.ndarray,
    fit: LinearFit,
    classes: np.ndarray,
    patients: np.ndarray,
) -> list[_ClassVariance]:
    count = classes.max() + 1
    left_by_covariates = (len(classes) - np.linalg.matrix_rank(design)) / (len(classes) - count)
    effects = fit.solution[:, count:]
    spreads = []
    for number in range(count):
        rows = classes == number
        estimate = _mean_estimate(values[rows] - design[rows, count:] @ effects.T) if effects.size else means[number]
        sizes, per_patient = estimate.freedom + 1, rows.sum() / len(np.unique(patients[rows]))
        with np.errstate(divide="ignore", invalid="ignore"):
            freedom = np.maximum(sizes / per_patient - 1, 0) * left_by_covariates
            spreads.append(_ClassVariance(estimate.errors**2 * sizes / left_by_covariates, freedom, 1 / sizes))
    return spreads


def _pooling_overstates(pair: tuple[_ClassVariance, _ClassVariance], spreads: list[_ClassVariance]) -> bool:
    """As when the smaller class varies more, or a third class varies less. Over genes, the ratio should average 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = np.nansum([side.variances * side.freedom for side in spreads], axis=0)
        pooled = squares / np.sum([side.freedom for side in spreads], axis=0)
        first, second = pair
        mixed = (first.weights * first.variances + second.weights * second.variances) / (first.weights + second.weights)
        ratios = mixed / pooled
    ratios = ratios[np.isfinite(ratios)]
    return len(ratios) > 1 and ratios.mean() > _TOLERATED_INFLATION + 2 * ratios.std() / np.sqrt(len(ratios))


def _mixture(
    pair: tuple[_ClassVariance, _ClassVariance],
    posterior: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray]:
    """The variance of Welch's test and its degrees of freedom, with each class's variances moderated on their own."""
    sides = []
    for side in pair:
        variances, freedom = posterior(side.variances, side.freedom)
        sides.append(Estimate(np.zeros(len(variances)), np.sqrt(variances * side.weights), freedom))
    with np.errstate(invalid="ignore"):
        difference = sides[1].minus(sides[0])
        return difference.errors**2 / (pair[0].weights + pair[1].weights), difference.freedom


@dataclass(frozen=True)
class Detection:
    """For one class against the reference."""

    shares: np.ndarray  # (2, gene): of the reference's patients and the class's, in whom the gene is detected
    p_values: np.ndarray  # NaN, unless the gene is mostly detected on one side and mostly not on the other


def compare_detection(
    detected: np.ndarray, classes: np.ndarray, covariates: np.ndarray, patients: np.ndarray
) -> Detection:
    """`detected` is samples × genes, for the classes 0 and 1. A patient counts once in each class."""
    sides = []
    for number in (0, 1):
        rows = np.flatnonzero(classes == number)
        rows = rows[np.argsort(patients[rows], kind="stable")]
        _, starts, sizes = np.unique(patients[rows], return_index=True, return_counts=True)
        sides.append(2 * np.add.reduceat(detected[rows], starts, dtype=np.int32) >= sizes[:, None])
    shares = np.array([side.mean(axis=0) for side in sides])
    switched = (shares.min(axis=0) < 0.5) & (shares.max(axis=0) >= 0.5) & (np.ptp(shares, axis=0) >= 0.25)
    p_values = (
        np.where(switched, detection_p_values(*sides), np.nan) if switched.any() else np.full(len(switched), np.nan)
    )
    if covariates.size and switched.any():  # whole batches often miss a gene
        fit = fit_genes(detected[:, switched].astype(float), _design(classes, covariates))
        errors = np.sqrt(fit.unscaled_variances[:, 1] * (fit.variances + 1e-9))
        adjusted = Estimate(fit.coefficients[:, 1], errors, fit.freedom).p_nonzero()
        p_values[switched] = np.maximum(p_values[switched], np.nan_to_num(adjusted, nan=1))
    return Detection(shares, p_values)


def _mean_estimate(values: np.ndarray) -> Estimate:
    counts = (~np.isnan(values)).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.nansum(values, axis=0) / counts
        return Estimate(means, np.sqrt(np.nansum((values - means) ** 2, axis=0) / (counts - 1) / counts), counts - 1.0)
