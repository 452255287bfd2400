"""Preparation as a fitted step: what it learns from the training samples, it applies to any others."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from oncosift.ops.expression import counts
from oncosift.ops.expression.ranks import average_ranks
from oncosift.ops.expression.scales import Scale, recognise_scale

# Raise this whenever the same values and settings would be prepared differently.
PREPARATION_VERSION = 1
Transform = Literal["log-cpm", "log", "arcsinh", "rank", "none"]
REASONS = ("", "mostly missing", "too few counts", "constant", "repeated gene")
_TO_LOG2 = {"ln": 1 / np.log(2), "log10": np.log2(10)}


@dataclass(frozen=True)
class Recipe:
    """None stands for what the data suggest."""

    scale: Scale | None = None
    transform: Transform | None = None
    max_missing: float = 0.5
    filter_counts: bool = True
    keep_constant: bool = False
    keep_repeated: bool = False


@dataclass(frozen=True)
class Preparation:
    scale: Scale
    transform: Transform
    read: np.ndarray  # the genes that the transform sees, as columns of the raw matrix
    kept: np.ndarray  # the genes that come out, as places in `read`
    offset: float  # the log's added value, arcsinh's cofactor, or the mean library size
    floor: float  # the least training value, which a log needs new values not to fall below
    reference: np.ndarray  # TMM's reference counts of `read`, or nothing
    reference_factor: float
    fill: np.ndarray  # each kept gene's training median

    @property
    def columns(self) -> np.ndarray:
        return self.read[self.kept]

    @property
    def is_log2(self) -> bool:
        return self.transform != "rank" and (self.transform != "none" or self.scale not in ("counts", "linear"))

    def apply(self, raw: np.ndarray, impute: bool = True) -> np.ndarray:
        return self.apply_to_read(_columns(raw, self.read), impute)

    def apply_to_read(self, read: np.ndarray, impute: bool = True) -> np.ndarray:
        values = _columns(self._transformed(read), self.kept)
        return self.filled(values) if impute else values

    def filled(self, prepared: np.ndarray) -> np.ndarray:
        missing = np.isnan(prepared)
        return np.where(missing, self.fill, prepared) if missing.any() else prepared

    def _transformed(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(np.float64, copy=False)
        match self.transform:
            case "log-cpm":
                values = np.maximum(values, 0)
                factors = counts.tmm_factors(values, self.reference) * self.reference_factor
                return counts.log_cpm(values, np.nansum(values, axis=1) * factors, self.offset)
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
    """The fitted step, the training values with NaN still in them, and each gene's place in REASONS.

    `symbols` numbers the genes, with one number for all rows of one gene.
    """
    scale = recipe.scale or recognise_scale(raw)
    reasons = np.where(np.isnan(raw).mean(axis=0) > min(recipe.max_missing, 1 - 1e-9), 1, 0)
    if scale == "counts" and recipe.filter_counts:
        smallest = max(len(raw) // 10, 2) if labels is None else np.unique(labels, return_counts=True)[1].min()
        reasons[(reasons == 0) & ~counts.expressed(raw, min(smallest, len(raw)))] = 2
    read = np.flatnonzero(reasons == 0)
    if not len(read):
        raise ValueError("no gene is left: all are mostly missing, or have too few counts")
    values = _columns(raw, read)
    unfiltered = _fit_transform(values, scale, recipe.transform, read)
    transformed = unfiltered.apply_to_read(values, impute=False)
    if not recipe.keep_constant:
        reasons[read[_is_constant(values) | _is_constant(transformed)]] = 3
    if symbols is not None and not recipe.keep_repeated and np.bincount(symbols).max() > 1:
        alive = np.flatnonzero(reasons[read] == 0)
        brightest_first = alive[np.argsort(-np.nanmean(transformed, axis=0)[alive], kind="stable")]
        reasons[read[alive]] = 4
        reasons[read[brightest_first[np.unique(symbols[read[brightest_first]], return_index=True)[1]]]] = 0
    kept = np.flatnonzero(reasons[read] == 0)
    if not len(kept):
        raise ValueError("no gene is left: all are constant")
    prepared = _columns(transformed, kept)
    return replace(unfiltered, kept=kept, fill=_medians(prepared)), prepared, reasons


def _fit_transform(values: np.ndarray, scale: Scale, transform: Transform | None, read: np.ndarray) -> Preparation:
    least = float(np.nanmin(values))
    if transform is None:
        for_intensities: Transform = "arcsinh" if least < 0 else "log"
        transform = "log-cpm" if scale == "counts" else for_intensities if scale == "linear" else "none"
    if least < 0 and transform in ("log", "log-cpm"):
        raise ValueError(f"{transform} cannot take the negative values, down to {least:g}; use arcsinh")
    offset, reference, factor = 0.0, np.empty(0), 1.0
    if transform == "log-cpm":
        reference = counts.reference_sample(values).astype(np.float64)
        factors = counts.tmm_factors(values, reference)
        factor = float(np.exp(-np.log(factors).mean()))
        offset = max(float((np.nansum(values, axis=1) * factors).mean() * factor), 1)
    elif transform == "log":
        offset = 1.0 if least == 0 else 0.0
    elif transform == "arcsinh":
        # Negative intensities are pure noise, so their size is the level below which a log would only inflate it.
        offset = float(-np.median(values[values < 0])) if least < 0 else 1.0
    return Preparation(scale, transform, read, np.arange(len(read)), offset, least, reference, factor, np.empty(0))


def _columns(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return values if len(columns) == values.shape[1] else values[:, columns]


def _is_constant(values: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(values, axis=0) == np.fmax.reduce(values, axis=0)


def _medians(values: np.ndarray) -> np.ndarray:
    """By one vectorised sort, which puts NaN last; NumPy's nanmedian loops over the genes."""
    medians = np.empty(values.shape[1])
    for start in range(0, len(medians), 4096):
        ordered = np.array(values[:, start : start + 4096].T, order="C")
        ordered.sort(axis=1)
        present, genes = (~np.isnan(ordered)).sum(axis=1), np.arange(len(ordered))
        medians[start : start + 4096] = (ordered[genes, (present - 1) // 2] + ordered[genes, present // 2]) / 2
    return medians
