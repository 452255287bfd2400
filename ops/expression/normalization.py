"""Normalization between samples, for intensities and logs. Counts have their own, in `counts`.

A sample's shift is its median log ratio to the training samples' mean, as in DESeq (Anders and Huber 2010), but over
the stabler half of the genes, so that many genes which change in one direction do not pull it. Arrays whose ratios
also depend on brightness get quantile normalization (Bolstad et al. 2003).
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from oncosift.ops.expression.ranks import average_ranks, column_medians, some_rows

Method = Literal["none", "median", "quantile"]
FEWEST_GENES = 100  # in a smaller panel, a shift of most genes may be the biology
FEWEST_FOR_QUANTILES = 500
_FEWEST_FOR_A_SHIFT = 20
_MOST_GENES = 4000  # the median of more is no better
_ROUNDS = 3
_MEDIANS_ERROR = 1.2533  # over the mean's
_BY_CHANCE = 3  # standard errors
# In a typical gene's standard deviations: what RMA and the like leave, and what none of them does.
_LEFT_BY_NORMALIZERS, _GROSS_TILT = 0.1, 1.0


def _nothing() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True)
class Normalization:
    """With the method `none` and a reference, the training samples were level, and only new ones may be shifted."""

    method: Method = "none"
    reference: np.ndarray = field(default_factory=_nothing)  # the stable genes' mean log2; NaN for the others
    tolerance: float = 0.0  # shifts up to this are left
    quantiles: np.ndarray = field(default_factory=_nothing)

    @property
    def genes(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.reference))

    def shifts(self, logs: np.ndarray) -> np.ndarray:
        """How much too bright each sample is, in log2, from its values of `genes`."""
        ratios = logs - self.reference[self.genes]
        shifts = column_medians(ratios.T)
        enough = (~np.isnan(ratios)).sum(axis=1) >= min(_FEWEST_FOR_A_SHIFT, ratios.shape[1])
        return np.where(enough & (np.abs(shifts) > self.tolerance), shifts, 0)

    def with_common_quantiles(self, logs: np.ndarray) -> np.ndarray:
        """As limma's `normalizeQuantiles`. A sample that lacks half the genes has no comparable distribution."""
        if self.method != "quantile":
            return logs
        normalized, steps = np.array(logs, order="C"), np.append(np.diff(self.quantiles), 0)
        for sample in normalized:
            present = ~np.isnan(sample)
            if 2 * (count := present.sum()) > len(sample) and count > 1:
                places = (average_ranks(sample[present]) - 1) / (count - 1) * (len(steps) - 1)
                below = places.astype(int)
                sample[present] = self.quantiles[below] + (places - below) * steps[below]
        return normalized


def mean_quantiles(logs: np.ndarray) -> np.ndarray:
    grid, total = np.linspace(0, 1, logs.shape[1]), np.zeros(logs.shape[1])
    for sample in logs:
        ordered = np.sort(sample[~np.isnan(sample)])
        total += np.interp(grid, np.linspace(0, 1, len(ordered)), ordered) if len(ordered) else 0
    return total / len(logs)


def candidate_genes(values: np.ndarray, has_floor: bool) -> np.ndarray:
    """Those measured in nearly all samples, spread evenly over the range of brightness.

    Where values end at a floor, the dimmest quarter say more about the floor than about the sample.
    """
    measured = values > 0 if has_floor else ~np.isnan(values)
    shares = measured.mean(axis=0)
    genes = np.flatnonzero(shares >= (0.9 if (shares >= 0.9).sum() >= FEWEST_GENES else 0.5))
    levels = np.add.reduce(values, axis=0, where=measured)[genes] / shares[genes]
    genes = genes[np.argsort(levels, kind="stable")]
    if has_floor and not measured.all():
        genes = genes[len(genes) // 4 :]
    return np.sort(some_rows(genes, _MOST_GENES))


def fit_normalization(
    logs: np.ndarray, genes: np.ndarray, width: int, method: Method | None, *, were_logged: bool, are_arrays: bool
) -> Normalization:
    """Choose a method, unless one is given, and fit its shifts. The caller adds the quantiles.

    Parameters
    ----------
    logs
        The training samples' log2 values of `genes`, which are places among `width`.
    were_logged
        Whoever took the logs will often have normalized too, so that equal medians are evidence enough.
    are_arrays
        Quantile normalization is usual for these values.
    """
    if method == "none" or len(genes) < 3 or (method is None and min(width, 2 * len(genes)) < FEWEST_GENES):
        return Normalization()
    shifts = np.nan_to_num(column_medians((logs - _means(logs)).T))
    for _ in range(_ROUNDS):
        levels = _means(logs - shifts[:, None])
        ratios = logs - levels
        variances = _means((ratios - shifts[:, None]) ** 2)
        stable = variances <= np.median(variances)
        shifts = np.nan_to_num(column_medians(ratios[:, stable].T))
    reference = np.full(width, np.nan)
    reference[genes[stable]] = levels[stable] + shifts.mean()
    shifts -= shifts.mean()
    noise = np.sqrt(np.median(variances))
    if method is None:
        is_level = _differ_only_by_chance(ratios[:, variances <= 1.5 * noise**2])
        if were_logged and not is_level:
            is_level = min(shifts.std(), np.nanstd(column_medians(logs.T))) <= _LEFT_BY_NORMALIZERS * noise
        tilt = _tilts(ratios, levels, variances).std() if are_arrays and width >= FEWEST_FOR_QUANTILES else 0
        by_chance = _MEDIANS_ERROR * np.sqrt(3 / len(genes)) * (1 + _BY_CHANCE / np.sqrt(2 * len(logs)))
        least_tilt = max(0.85 * by_chance, _LEFT_BY_NORMALIZERS)  # the stabler genes are that much less noisy
        if tilt > (_GROSS_TILT * noise if were_logged and is_level else least_tilt * noise):
            method = "quantile"
        else:
            method = "none" if is_level else "median"
    tolerance = max(1.5 * np.abs(shifts).max(), 0.5 * noise) if method == "none" else 0.0
    return Normalization(method, reference, float(tolerance))


def _differ_only_by_chance(ratios: np.ndarray) -> bool:
    """Whether the samples' mean ratios vary no more than the genes' own noise makes them."""
    means = np.nan_to_num(_means(ratios.T))
    by_chance = np.nanmean((ratios - means[:, None]) ** 2) / (~np.isnan(ratios)).sum(axis=1).mean()
    return bool(means.var() <= by_chance * (1 + _BY_CHANCE * np.sqrt(2 / len(means))))


def _means(values: np.ndarray) -> np.ndarray:
    means = values.mean(axis=0)
    holes = np.isnan(means)
    with np.errstate(invalid="ignore"):
        means[holes] = np.nansum(values[:, holes], axis=0) / (~np.isnan(values[:, holes])).sum(axis=0)
    return means


def _tilts(ratios: np.ndarray, levels: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """For each sample, half the difference between the shifts of its brightest and its dimmest third of genes."""
    dim, _, bright = np.array_split(np.argsort(levels), 3)
    low, high = (
        column_medians(ratios[:, genes[variances[genes] <= np.median(variances[genes])]].T) for genes in (dim, bright)
    )
    return np.nan_to_num(high - low) / 2
