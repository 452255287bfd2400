"""Each protein's mean score in normal tissue and in one cancer, with moderated errors."""

import numpy as np

from oncosift.ops.statistics.moderation import fit_variance_prior
from oncosift.ops.statistics.ttests import Estimate, Summary

LEAST_ROWS_FOR_SHIFT = 10
_LEAST_ROWS_FOR_PRIOR = 5
_MAD_TO_SD = 1.4826
_MEDIAN_ERROR = 1.2533  # the median's standard error over the mean's


def moderated(own: Summary, other: Summary) -> Estimate:
    """Summaries are (row, location), and a prior is fitted for each location.

    Tumours vary more than normal tissue, so `other` helps only when `own` has too few replicates.
    """
    freedom = own.counts[:, 0] - 1.0
    sources = [own] if np.count_nonzero(freedom) >= _LEAST_ROWS_FOR_PRIOR else [own, other]
    source_freedom = np.concatenate([source.counts[:, 0] - 1.0 for source in sources])
    source_variances = np.concatenate([source.variances for source in sources])
    variances, total_freedom = np.empty((2, *own.means.shape))
    for location in range(own.means.shape[1]):
        prior = fit_variance_prior(source_variances[:, location], source_freedom)
        variances[:, location], total_freedom[:, location] = prior.moderate(own.variances[:, location], freedom)
    return Estimate(own.means, np.sqrt(variances / own.counts), total_freedom)


def without_shared_shift(normal: Estimate, cancer: Estimate) -> Estimate:
    """The cancer means less the change that most proteins share, which is the tumour's look and no move.

    A handful of proteins may all have moved, so nothing is taken from so few.
    """
    changes = cancer.means - normal.means
    if len(changes) < LEAST_ROWS_FOR_SHIFT:
        return cancer
    shift = np.median(changes, axis=0)
    error = _MEDIAN_ERROR * _MAD_TO_SD * np.median(np.abs(changes - shift), axis=0) / np.sqrt(len(changes))
    return Estimate(cancer.means - shift, np.hypot(cancer.errors, error), cancer.freedom)
