"""Filtering, normalization and the log transform as a fitted step, which applies to new samples one by one."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from oncosift.ops.expression import counts
from oncosift.ops.expression.missing import detection_limit
from oncosift.ops.expression.normalization import (
    FEWEST_FOR_QUANTILES,
    Normalization,
    candidate_genes,
    fit_normalization,
    mean_quantiles,
)
from oncosift.ops.expression.ranks import average_ranks, column_medians, some_rows
from oncosift.ops.expression.scales import COUNTS, INTENSITIES, LOGS, Scale, recognise

# Raise this whenever the same values and settings would be prepared differently.
PREPARATION_VERSION = 2
Transform = Literal["log-cpm", "log", "arcsinh", "rank", "none"]
Normalize = Literal["tmm", "median", "quantile", "none"]
REASONS = ("", "mostly missing", "too few counts", "constant", "repeated gene", "mostly undetected")
_MISSING, _FEW_COUNTS, _CONSTANT, _REPEATED, _UNDETECTED = range(1, 6)
_TO_LOG2 = {"ln": 1 / np.log(2), "log10": np.log2(10)}


@dataclass(frozen=True)
class Recipe:
    """None stands for what the data suggest."""

    scale: Scale | None = None
    transform: Transform | None = None
    normalize: Normalize | None = None
    max_missing: float = 0.5
    filter_counts: bool = True
    keep_constant: bool = False
    keep_repeated: bool = False
    zero_is_undetected: bool = False  # in logs, so that it counts against `max_missing`
    pooled_reference: bool = False  # TMM against the mean of all samples, which a model may hold, and not against one


@dataclass(frozen=True)
class Preparation:
    scale: Scale
    transform: Transform
    read: np.ndarray  # the genes that the transform sees, as columns of the raw matrix
    kept: np.ndarray  # the genes that come out, as places in `read`
    offset: float  # the log's added value, arcsinh's cofactor, or the mean library size
    floor: float  # the least training value, which a log needs new values not to fall below
    reference: np.ndarray  # TMM's reference counts of `read`; nothing, if libraries are taken as equal
    reference_factor: float
    fill: np.ndarray  # for each kept gene's missing values
    normalization: Normalization = field(default_factory=Normalization)

    @property
    def columns(self) -> np.ndarray:
        return self.read[self.kept]

    @property
    def is_log2(self) -> bool:
        return self.transform != "rank" and (self.transform != "none" or self.scale in (*LOGS, "log2-counts"))

    def apply(self, raw: np.ndarray, impute: bool = True) -> np.ndarray:
        return self.apply_to_read(_columns(raw, self.read), impute)

    def apply_to_read(self, read: np.ndarray, impute: bool = True) -> np.ndarray:
        values = _columns(self.normalization.with_common_quantiles(self._transformed(self._shifted(read))), self.kept)
        return self.filled(values) if impute else values

    def filled(self, prepared: np.ndarray) -> np.ndarray:
        missing = np.isnan(prepared)
        return np.where(missing, self.fill, prepared) if missing.any() else prepared

    @property
    def _is_log1p(self) -> bool:
        """A brighter sample has the same zeros, so it is the unlogged values that must be scaled."""
        return self.scale in LOGS and self.floor == 0

    def _log2(self, values: np.ndarray) -> np.ndarray:
        """Raw values on the scale on which a brighter sample is shifted. Those at the floor are NaN."""
        if self.scale in LOGS:
            values = values * _TO_LOG2.get(self.scale, 1)
            if not self._is_log1p:
                return values.astype(np.float64)
            values = np.exp2(values) - 1
        return np.log2(np.where(values > 0, values, np.nan), dtype=np.float64)

    def _shifted(self, values: np.ndarray) -> np.ndarray:
        """Raw values, with each sample as bright as the training samples."""
        values, genes = values.astype(np.float64, copy=False), self.normalization.genes
        if self.scale == "log2-counts" and self.transform != "none":
            values = np.exp2(values) - 1
        if not len(genes) or not (shifts := self.normalization.shifts(self._log2(values[:, genes]))[:, None]).any():
            return values
        unit = _TO_LOG2.get(self.scale, 1)
        if self._is_log1p:
            return np.log2(np.maximum(np.exp2(values * unit) - 1, 0) / 2**shifts + 1) / unit
        return values - shifts / unit if self.scale in LOGS else values / 2**shifts

    def _transformed(self, values: np.ndarray) -> np.ndarray:
        match self.transform:
            case "log-cpm":
                values, sizes = np.maximum(values, 0), np.full(len(values), self.offset)
                if len(self.reference):
                    factors = counts.tmm_factors(values, self.reference) * self.reference_factor
                    sizes = np.nansum(values, axis=1) * factors
                return counts.log_cpm(values, sizes, self.offset)
            case "log":
                return np.log2(np.maximum(values, self.floor) + self.offset)
            case "arcsinh":
                # Scaled and shifted to meet log2 well above the cofactor.
                return np.arcsinh(values / self.offset) / np.log(2) + np.log2(self.offset / 2)
            case "rank":
                missing = np.isnan(values)
                present = np.maximum((~missing).sum(axis=1, keepdims=True), 1)
                return np.where(missing, np.nan, (average_ranks(values) - 0.5) / present)
        return values * _TO_LOG2[self.scale] if self.scale in _TO_LOG2 else values


def fit_preparation(
    raw: np.ndarray, recipe: Recipe, labels: np.ndarray | None = None, symbols: np.ndarray | None = None
) -> tuple[Preparation, np.ndarray, np.ndarray]:
    """Fit the step on training samples.

    Parameters
    ----------
    raw
        Samples × genes, with NaN where missing.
    labels
        The samples' classes. A gene is then kept if any one class has enough of it.
    symbols
        A number for each gene, which is the same for all rows of one gene.

    Returns
    -------
    The fitted step, the training values with NaN still in them, and each gene's place in REASONS.
    """
    scale = recipe.scale or recognise(raw).scale
    classes = np.zeros(len(raw), int) if labels is None else np.unique(labels, return_inverse=True)[1]
    missing = _shares_by_class(np.isnan(raw), classes)
    reasons = _filtered(raw, scale, recipe, classes, missing, supervised=labels is not None)
    read = np.flatnonzero(reasons == 0)
    if not len(read):
        raise ValueError("no gene is left: all are mostly missing, or have too few counts")
    values = _columns(raw, read)
    step, transformed = _fit_transform(values, scale, recipe, read, has_many_zeros=_has_many_zeros(raw, scale))
    if not recipe.keep_constant:
        is_constant = _is_constant(values) | _is_constant(transformed)
        reasons[read[is_constant & (missing[:, read].max(axis=0) <= 0.5)]] = _CONSTANT
    if symbols is not None and not recipe.keep_repeated and np.bincount(symbols).max() > 1:
        alive = np.flatnonzero(reasons[read] == 0)
        highest_first = read[alive[np.argsort(-np.nanmean(transformed, axis=0)[alive], kind="stable")]]
        reasons[read[alive]] = _REPEATED
        reasons[highest_first[np.unique(symbols[highest_first], return_index=True)[1]]] = 0
    kept = np.flatnonzero(reasons[read] == 0)
    if not len(kept):
        raise ValueError("no gene is left: all are constant")
    prepared = _columns(transformed, kept)
    fill = column_medians(prepared)
    # The median would hide a gene that one class has and another lacks.
    if (switched := np.ptp(missing[:, read[kept]], axis=0) > 0.5).any():
        fill[switched] = detection_limit(prepared)[switched]
    return replace(step, kept=kept, fill=fill), prepared, reasons


def _shares_by_class(marked: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(class, gene)."""
    if not marked.any():
        return np.zeros((classes.max() + 1, marked.shape[1]))
    return np.array([marked[classes == number].mean(axis=0) for number in range(classes.max() + 1)])


def _filtered(
    raw: np.ndarray, scale: Scale, recipe: Recipe, classes: np.ndarray, missing: np.ndarray, supervised: bool
) -> np.ndarray:
    """Each gene's reason to be left out before anything is fitted, or 0."""
    most = min(recipe.max_missing, 1 - 1e-9)
    reasons = np.where(missing.min(axis=0) > most, _MISSING, 0)
    if scale in COUNTS and recipe.filter_counts:
        smallest = np.bincount(classes).min() if supervised else max(len(raw) // 10, 2)
        enough = counts.expressed(raw if scale == "counts" else np.exp2(raw) - 1, min(smallest, len(raw)))
        reasons[(reasons == 0) & ~enough] = _FEW_COUNTS
    elif recipe.zero_is_undetected or (scale == "tpm" and recipe.filter_counts):
        reasons[(reasons == 0) & (_shares_by_class(~(raw > 0), classes).min(axis=0) > most)] = _UNDETECTED
    return reasons


def _has_many_zeros(raw: np.ndarray, scale: Scale) -> bool:
    return scale not in LOGS and (some_rows(raw, 20) == 0).mean() > 0.05


def _fit_transform(
    values: np.ndarray, scale: Scale, recipe: Recipe, read: np.ndarray, has_many_zeros: bool
) -> tuple[Preparation, np.ndarray]:
    least = float(np.nanmin(values))
    transform = recipe.transform or _usual_transform(scale, least)
    if least < 0 and transform in ("log", "log-cpm"):
        raise ValueError(f"{transform} cannot take the negative values, down to {least:g}; use arcsinh")
    if recipe.normalize == "tmm" and transform != "log-cpm":
        raise ValueError("TMM is for counts; give --scale counts, or --normalize median")
    step = Preparation(scale, transform, read, np.arange(len(read)), 0.0, least, np.empty(0), 1.0, np.empty(0))
    step = replace(step, normalization=_normalization(step, values, recipe.normalize))
    shifted = step._shifted(values)
    if transform == "log-cpm":
        step = _with_libraries(step, shifted, recipe)
    elif transform == "log":
        least = float(np.nanmin(shifted))
        step = replace(step, floor=least, offset=_added_value(shifted, has_many_zeros) if least == 0 else 0.0)
    elif transform == "arcsinh":
        # Negative intensities are pure noise, so their size is the level below which a log would only inflate it.
        step = replace(step, offset=float(-np.median(shifted[shifted < 0])) if least < 0 else 1.0)
    transformed = step._transformed(shifted)
    if step.normalization.method == "quantile":
        step = replace(step, normalization=replace(step.normalization, quantiles=mean_quantiles(transformed)))
    return step, step.normalization.with_common_quantiles(transformed)


def _usual_transform(scale: Scale, least: float) -> Transform:
    if scale in COUNTS:
        return "log-cpm"
    if scale in INTENSITIES:
        return "arcsinh" if least < 0 else "log"
    return "none"


def _normalization(step: Preparation, values: np.ndarray, normalize: Normalize | None) -> Normalization:
    if step.transform in ("log-cpm", "rank") or normalize == "tmm":
        return Normalization("quantile" if normalize == "quantile" else "none")
    if step.scale not in (*COUNTS, *INTENSITIES, *LOGS) or (step.scale == "log2-counts" and step.transform == "none"):
        if normalize == "median":
            raise ValueError("these values cannot be shifted or scaled; leave out --normalize")
        return Normalization(normalize or "none")
    has_floor = step.scale not in LOGS or step._is_log1p
    genes = candidate_genes(values, has_floor)
    are_arrays = step.scale in ("linear", "log2", "ln", "log10") and step.floor != 0 and np.isnan(values).mean() < 0.02
    logs = step._log2(step._shifted(values[:, genes]))
    normalization = fit_normalization(
        logs, genes, values.shape[1], normalize, were_logged=step.scale in LOGS, are_arrays=are_arrays
    )
    # Arrays from which a background was subtracted differ by an added error too, which no factor removes.
    had_background = step.scale == "linear" and are_arrays and values.shape[1] >= FEWEST_FOR_QUANTILES
    if normalize is None and normalization.method == "median" and had_background and (values < 0).mean() > 0.05:
        return replace(normalization, method="quantile")
    return normalization


def _with_libraries(step: Preparation, values: np.ndarray, recipe: Recipe) -> Preparation:
    sizes = np.nansum(values, axis=1)
    if recipe.normalize == "none":
        return replace(step, offset=max(float(sizes.mean()), 1))
    reference = (counts.pooled_sample if recipe.pooled_reference else counts.reference_sample)(values)
    factors = counts.tmm_factors(values, reference)
    factor = float(np.exp(-np.log(factors).mean()))
    mean_size = max(float((sizes * factors).mean() * factor), 1)
    return replace(step, reference=reference, reference_factor=factor, offset=mean_size)


def _added_value(values: np.ndarray, has_many_zeros: bool) -> float:
    """The usual 1, unless zeros are rare or most values are small, when it would only shrink their fold changes."""
    positive = some_rows(values, 100)
    positive = positive[positive > 0]
    if not positive.size or (has_many_zeros and np.quantile(positive, 0.9) > 10):
        return 1.0
    return float(min(np.quantile(positive, 0.01) / 2, 1))


def _columns(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return values if len(columns) == values.shape[1] else values[:, columns]


def _is_constant(values: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(values, axis=0) == np.fmax.reduce(values, axis=0)
