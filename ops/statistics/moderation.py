"""Empirical-Bayes moderation of variances (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

_LIKE_INFINITE = 1e6  # degrees of freedom


@dataclass(frozen=True)
class VariancePrior:
    """A scaled inverse chi-squared distribution of true variances."""

    variance: float | np.ndarray
    freedom: float
    evidence: float  # the degrees of freedom of all the variances that it was fitted to

    def moderate(self, variances: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Posterior variances and their degrees of freedom; NaN where nothing is known."""
        total = self.freedom + freedom
        with np.errstate(invalid="ignore"):
            posterior = (self.freedom * self.variance + freedom * np.nan_to_num(variances)) / total
        return posterior, np.minimum(total, self.evidence)


def fit_variance_prior(variances: np.ndarray, freedom: np.ndarray) -> VariancePrior:
    """By the moments of the log variances. Variances of 0 say nothing about scale and are passed over."""
    usable = (freedom > 0) & (variances > 0)
    if usable.any():
        usable &= variances > 1e-12 * np.median(variances[usable])
    variances, half = variances[usable], freedom[usable] / 2
    evidence = float(2 * half.sum())
    if len(variances) < 2:
        return VariancePrior(float(variances.sum()), evidence, evidence)
    logs = np.log(variances) - digamma(half) + np.log(half)
    excess = logs.var(ddof=1) - polygamma(1, half).mean()
    if excess <= polygamma(1, _LIKE_INFINITE / 2):
        return VariancePrior(float(variances.mean()), _LIKE_INFINITE, evidence)
    prior_half = brentq(lambda x: polygamma(1, x) - excess, 1e-8, _LIKE_INFINITE / 2)
    return VariancePrior(float(np.exp(logs.mean() + digamma(prior_half)) / prior_half), 2 * prior_half, evidence)
