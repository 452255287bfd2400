"""Each class against a reference class, for every gene."""

from dataclasses import dataclass

import numpy as np

from oncosift.ops.statistics.linear_models import consensus_correlation, fit_genes
from oncosift.ops.statistics.moderation import fit_variance_prior
from oncosift.ops.statistics.ttests import Estimate

# Raise this whenever the same values and settings would give other figures.
DIFFERENTIAL_VERSION = 1


@dataclass(frozen=True)
class Differences:
    """Estimates are (gene, class), without the reference."""

    moderated: Estimate
    welch: Estimate
    mean: np.ndarray
    correlation: float  # within a patient: 0 if unpaired, 1 if each patient has a fixed effect


def compare_classes(
    values: np.ndarray, classes: np.ndarray, covariates: np.ndarray, patients: np.ndarray, trend: bool
) -> Differences:
    """Class 0 is the reference. `values` is samples × genes, `covariates` samples × terms.

    If every patient has samples of two classes or more, and none twice, the test is the paired
    one. Otherwise patients are a random effect, so that unpaired samples count too.
    """
    count = classes.max() + 1
    design = np.column_stack([np.ones(len(classes)), np.eye(count)[classes, 1:], covariates])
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
    variances, freedom = fit_variance_prior(fit.variances, fit.freedom, mean if trend else None).moderate(
        fit.variances, fit.freedom
    )
    errors = np.sqrt(fit.unscaled_variances[contrasts] * variances[:, None])
    reference, *others = (_mean_estimate(values[classes == own]) for own in range(count))
    welch = Estimate(
        *map(np.column_stack, zip(*(vars(other.minus(reference)).values() for other in others), strict=True))
    )
    return Differences(Estimate(fit.coefficients[contrasts], errors, freedom[:, None]), welch, mean, correlation)


def _mean_estimate(values: np.ndarray) -> Estimate:
    counts = (~np.isnan(values)).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.nansum(values, axis=0) / counts
        return Estimate(means, np.sqrt(np.nansum((values - means) ** 2, axis=0) / (counts - 1) / counts), counts - 1.0)
