"""A linear model for every gene, with missing values and with samples that share a patient."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

_GENES_AT_ONCE = 4096
_GENES_FOR_CORRELATION = 2000
_CORRELATIONS = np.tanh(np.linspace(-0.3, 2.6, 30))
_TRIM = 0.15


@dataclass(frozen=True)
class LinearFit:
    """NaN for a coefficient that a gene's observed samples cannot estimate."""

    coefficients: np.ndarray  # (gene, term)
    unscaled_variances: np.ndarray  # (gene, term)
    variances: np.ndarray  # residual
    freedom: np.ndarray
    log_determinants: np.ndarray  # of the covariance and the normal matrix, for the restricted likelihood
    solution: np.ndarray  # (gene, term): the least-squares coefficients of least norm, estimable or not


def fit_genes(
    values: np.ndarray, design: np.ndarray, patients: np.ndarray | None = None, correlation: float = 0.0
) -> LinearFit:
    """Generalised least squares on samples × genes, where one patient's samples have this correlation.

    A correlation of 1 is the limit in which each patient has a fixed effect: the paired test.
    """
    patients = np.arange(len(values)) if patients is None else patients
    members = sparse.csr_array((np.ones(len(values)), (patients, np.arange(len(values)))))
    blocks = (values[:, start : start + _GENES_AT_ONCE] for start in range(0, values.shape[1], _GENES_AT_ONCE))
    parts = [_fit_block(block, design, members, correlation) for block in blocks]
    return LinearFit(*map(np.concatenate, zip(*parts, strict=True)))


def _fit_block(
    values: np.ndarray, design: np.ndarray, members: sparse.csr_array, correlation: float
) -> tuple[np.ndarray, ...]:
    """The inverse covariance is I less a constant within each patient, so it is never formed."""
    observed, terms = ~np.isnan(values), design.shape[1]
    packed = np.ascontiguousarray(np.packbits(observed, axis=0).T)
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True)
    patterns = observed[:, first].astype(float)  # (sample, pattern): genes that miss the same samples share the algebra
    sizes = members @ patterns
    spread = np.where(sizes > 0, 1 + (sizes - 1) * correlation, 1)
    shrink = correlation / spread
    normal = (patterns.T @ (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)).reshape(-1, terms, terms)
    size = np.trace(normal, axis1=1, axis2=2)[:, None]
    if correlation:
        sums = np.stack([(members @ (patterns * term[:, None])).T for term in design.T], axis=1)
        normal -= (sums * shrink.T[:, None]) @ sums.mT
    eigenvalues, vectors = np.linalg.eigh(normal)
    used = eigenvalues > 1e-11 * size
    eigenvalues = np.where(used, eigenvalues, 1)
    inverse = (vectors * (used / eigenvalues)[:, None]) @ vectors.mT
    estimable = np.where((vectors**2 * ~used[:, None]).sum(axis=2) < 1e-8, 1, np.nan)

    def weighted(columns: np.ndarray) -> np.ndarray:
        return columns - observed * (members.T @ (shrink[:, which] * (members @ columns))) if correlation else columns

    filled = np.where(observed, values, 0)
    coefficients = np.einsum("gij,jg->gi", inverse[which], design.T @ weighted(filled))
    residuals = observed * (filled - design @ coefficients.T)
    freedom = (patterns.sum(axis=0) - used.sum(axis=1) - (correlation == 1) * (sizes > 0).sum(axis=0))[which]
    unit = 1 - correlation or 1.0  # the share of a sample's variance that is its own
    squares = np.einsum("sg,sg->g", residuals, weighted(residuals))
    squares[squares < 1e-24 * np.einsum("sg,sg->g", filled, filled)] = 0
    variances = np.where(freedom > 0, squares / unit / np.maximum(freedom, 1), np.nan)
    determinants = np.log(spread / unit).sum(axis=0, where=sizes > 0) + np.log(eigenvalues).sum(axis=1)
    unscaled = unit * np.einsum("pii->pi", inverse) * estimable
    return (
        coefficients * estimable[which],
        unscaled[which],
        variances,
        freedom,
        determinants[which] + freedom * np.log(unit),
        coefficients,
    )


def consensus_correlation(values: np.ndarray, design: np.ndarray, patients: np.ndarray) -> float:
    """The trimmed mean, on Fisher's scale, of each gene's REML correlation (Smyth, Michaud and Scott 2005)."""
    values = values[:, :: max(values.shape[1] // _GENES_FOR_CORRELATION, 1)]
    candidates = _CORRELATIONS[-0.9 / max(np.bincount(patients).max() - 1, 1) < _CORRELATIONS]
    fits = (fit_genes(values, design, patients, correlation) for correlation in candidates)
    with np.errstate(divide="ignore", invalid="ignore"):
        deviances = np.array([fit.freedom * np.log(fit.variances) + fit.log_determinants for fit in fits])
    informative = np.isfinite(deviances).all(axis=0) & (np.ptp(np.nan_to_num(deviances, neginf=0), axis=0) > 1e-6)
    best = np.sort(np.arctanh(candidates[deviances[:, informative].argmin(axis=0)]))
    cut = int(_TRIM * len(best))
    return max(float(np.tanh(best[cut : len(best) - cut].mean())), 0.0) if len(best) else 0.0
