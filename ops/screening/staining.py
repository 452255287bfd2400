"""Staining that is lost or gained in cancer."""

import numpy as np
from scipy.stats import fisher_exact


def staining_change(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's finding and Fisher's two-sided p-value, from (row, normal | cancer, stained | not) patients.

    A condition is stained when at least half of its patients are.
    """
    normal, cancer = (counts[:, :, 0] >= counts[:, :, 1]).T
    findings = np.select([normal & cancer, normal, cancer], ["kept", "lost", "gained"], "absent")
    tables, which = np.unique(counts, axis=0, return_inverse=True)
    return findings, np.array([fisher_exact(table).pvalue for table in tables])[which]
