"""Which kind of values a matrix holds, and which of them stand for "not measured"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from oncosift.ops.expression.missing import floor_is_a_code, missing_is_undetected, sentinel_codes
from oncosift.ops.expression.ranks import column_medians, some_rows

Scale = Literal[
    "counts",
    "tpm",
    "linear",
    "mass-spec",
    "log2",
    "ln",
    "log10",
    "log2-counts",
    "log-ratio",
    "z-score",
    "proportion",
    "percent",
]
DESCRIPTIONS = {
    "counts": "counts",
    "tpm": "TPM, FPKM or the like",
    "linear": "raw intensities",
    "mass-spec": "mass-spectrometry intensities",
    "log2": "already logged (taken as log2)",
    "ln": "already logged (natural log)",
    "log10": "already logged (log10)",
    "log2-counts": "log2(count + 1)",
    "log-ratio": "log ratios (taken as log2)",
    "z-score": "z-scores",
    "proportion": "proportions",
    "percent": "percentages",
}
COUNTS = ("counts", "log2-counts")
INTENSITIES = ("tpm", "linear", "mass-spec")
LOGS = ("log2", "ln", "log10", "log-ratio")
SHARES = ("proportion", "percent")
_SEEN_GENES, _SEEN_SAMPLES = 5000, 200
_LARGEST_LOG = 50
_GENOME_WIDE = 2000  # so many genes always have some unlogged values above the largest log


class UnclearScaleError(ValueError):
    """The values allow two readings. The message asks which is meant."""


class MixedScalesError(UnclearScaleError):
    """Some samples are logged, and others are not."""


@dataclass(frozen=True)
class Reading:
    scale: Scale
    codes: tuple[float, ...] = ()  # that stand for "not measured"
    missing_is_zero: bool = False  # nothing was detected there, as in Xena's files

    def cleaned(self, values: np.ndarray) -> np.ndarray:
        """With NaN where nothing was measured, and 0 where nothing was detected."""
        if self.codes:
            values = np.where(np.isin(values, self.codes), np.nan, values)
        return np.nan_to_num(values) if self.missing_is_zero else values


def recognise(
    values: np.ndarray,
    stated: Scale | None = None,
    hint: str | None = None,
    samples: Sequence[str] = (),
    stated_codes: tuple[float, ...] | None = None,
) -> Reading:
    """Recognise the kind of an expression matrix.

    Parameters
    ----------
    values
        Samples × genes, with NaN where missing.
    stated
        The kind, if the user has given it. Only the codes are then looked for.
    hint
        The kind that the format or the names suggest. It decides between readings that the values allow.
    samples
        The samples' names, for the message about one that is on another scale than the rest.
    stated_codes
        The numbers that stand for "not measured", if the user has given them. NaN then means the same.

    Raises
    ------
    UnclearScaleError
        If two readings are plausible, or the samples are not all on one scale.
    """
    codes = sentinel_codes(values) if stated_codes is None else stated_codes
    seen = Reading("log2", codes).cleaned(some_rows(values.T, _SEEN_GENES).T.astype(np.float64))
    if np.isnan(seen).all():
        return Reading(stated or "log2", codes)
    _require_one_scale(seen, samples or [f"sample {number + 1}" for number in range(len(seen))])
    if stated is None and _are_z_scores(seen, hint):
        return Reading("z-score", codes)
    seen = some_rows(seen, _SEEN_SAMPLES)
    scale = stated or _scale(seen, values, hint)
    if stated_codes is not None:
        return Reading(scale, codes)
    if scale == "mass-spec":
        codes += (0.0,) if (values == 0).any() else ()
    elif scale in (*INTENSITIES, *LOGS) and floor_is_a_code(seen, is_log=scale in LOGS):
        codes += (float(np.nanmin(seen)),)
    return Reading(scale, codes, scale in LOGS and not codes and missing_is_undetected(seen))


def _scale(seen: np.ndarray, values: np.ndarray, hint: str | None) -> Scale:
    """From `seen`, a part of the matrix without codes. Only a sample's total needs all its `values`."""
    present = seen[~np.isnan(seen)]
    nonzero = present[present != 0]
    if not nonzero.size:
        return "log2"
    is_large = np.quantile(nonzero, 0.999) > _LARGEST_LOG
    if present.min() < 0:
        if is_large:
            return "linear"
        return _log_base(hint, "log-ratio" if 0.25 < (nonzero < 0).mean() < 0.75 else "log2")
    totals = np.nansum(values[:_SEEN_SAMPLES], axis=1)
    is_whole = bool((nonzero == nonzero.round()).all())
    if not is_whole and any(np.allclose(totals, total, rtol=0.01) for total in (1, 100, 1e6)) and len(seen) > 1:
        return "tpm"
    if present.max() <= 1:
        return "tpm" if hint == "tpm" else "proportion"
    if hint != "counts" and _may_be_percentages(seen, present):
        if hint == "proportion":
            return "percent"
        other = "counts" if is_whole else "linear"
        raise UnclearScaleError(
            f"its values end below 100, so they may be percentages or {DESCRIPTIONS[other]}; "
            f"give --scale percent or --scale {other}"
        )
    if is_whole and (present.max() >= 10 or nonzero.size < present.size / 2):
        if hint in ("counts", "mass-spec"):
            return "counts" if hint == "counts" else "mass-spec"
        return "mass-spec" if _are_whole_intensities(seen, nonzero) else "counts"
    if is_large:
        return _kind_of_unlogged(nonzero, has_zeros=nonzero.size < present.size, hint=hint)
    if _are_logged_counts(nonzero):
        return "log2-counts"
    if _are_logged(seen, nonzero, hint):
        return _log_base(hint, "log2")
    return "tpm" if hint == "tpm" or nonzero.size < present.size else "linear"


def _are_whole_intensities(seen: np.ndarray, nonzero: np.ndarray) -> bool:
    """Counts reach zero by way of small numbers. Intensities have none, or jump to zero in many bright genes."""
    lowest = np.quantile(nonzero, 0.01)
    return bool(lowest > 1000 or (lowest > 20 and (seen == 0).any(axis=0).mean() > 0.15))


def _log_base(hint: str | None, otherwise: Scale) -> Scale:
    """A logarithm's base cannot be seen."""
    if hint == "ln":
        return "ln"
    return "log10" if hint == "log10" else otherwise


def _kind_of_unlogged(nonzero: np.ndarray, has_zeros: bool, hint: str | None) -> Scale:
    """Of large values that are not all whole."""
    for scale in ("counts", "tpm", "mass-spec"):
        if hint == scale:
            return scale
    if np.quantile(nonzero, 0.01) > 1000:
        return "mass-spec"
    # Reads that map to one gene leave its estimated count whole, far more often than rounding does.
    fractions = nonzero[nonzero < 1000] % 1
    by_rounding = np.isclose(fractions, 0.3).mean() if fractions.size else 1
    if fractions.size and (fractions == 0).mean() > 3 * by_rounding + 0.05 and hint != "linear":
        whole = nonzero[nonzero == nonzero.round()]
        if len(np.unique(whole)) > 5:  # not only a floor and a ceiling
            return "counts"
    if not has_zeros or hint == "linear":
        return "linear"
    if (nonzero < 0.5).mean() > 0.02:
        return "tpm"
    return "counts" if (nonzero < 10).mean() > 0.02 else "linear"


def _are_z_scores(seen: np.ndarray, hint: str | None) -> bool:
    """Genes or samples have a mean of 0 and a spread of 1, more exactly than chance would leave them."""
    if not 0.2 < (seen < 0).sum() / np.count_nonzero(~np.isnan(seen)) < 0.9:
        return False
    if hint == "z-score":
        return True
    for lines in (seen, seen.T):
        lines = lines[:, (~np.isnan(lines)).sum(axis=0) > 3]
        if lines.shape[1] > 1:
            counts, tolerance = (~np.isnan(lines)).sum(axis=0), min(0.02, 0.2 / np.sqrt(len(lines)))
            spreads = np.nanstd(lines, axis=0)
            unit = np.minimum(np.abs(spreads - 1), np.abs(spreads * np.sqrt(counts / (counts - 1)) - 1)) < tolerance
            if (unit & (np.abs(np.nanmean(lines, axis=0)) < tolerance)).mean() > 0.6:
                return True
    return False


def _may_be_percentages(seen: np.ndarray, present: np.ndarray) -> bool:
    """They end near 100, or vary no more when they are high, which counts and intensities always do."""
    if not _LARGEST_LOG < present.max() <= 100:
        return False
    spread = _spread_follows_level(seen)
    reaches_both_ends = present.max() > 85 and present.min() < 20 and (present > 60).mean() > 0.02
    return bool((reaches_both_ends and not spread.slope > 0.4) or spread.slope + 2 * spread.error < 0.2)


def _are_logged_counts(nonzero: np.ndarray) -> bool:
    counts = 2 ** nonzero[nonzero < 4] - 1
    return len(np.unique(counts.round())) > 8 and bool((np.abs(counts - counts.round()) < 0.06).all())


@dataclass(frozen=True)
class _Spread:
    """Of the brighter genes. Unlogged values vary in proportion to their level, and logs do not."""

    slope: float  # of log spread on log level; NaN if it cannot be estimated
    error: float
    relative: float  # the typical spread over the level


def _spread_follows_level(seen: np.ndarray) -> _Spread:
    levels = column_medians(np.where(seen > 0, seen, np.nan))
    spreads = 1.4826 * column_medians(np.abs(np.where(seen > 0, seen, np.nan) - levels))
    usable = (spreads > 0) & ((seen > 0).mean(axis=0) >= 0.5)
    if usable.sum() < 10 or len(seen) < 3:
        return _Spread(np.nan, np.nan, np.nan)
    bright = usable & (levels >= np.median(levels[usable]))
    x, y = np.log(levels[bright]), np.log(spreads[bright])
    if not np.ptp(x):
        return _Spread(np.nan, np.nan, np.nan)
    slope, intercept = np.polyfit(x, y, 1)
    error = (y - slope * x - intercept).std() / x.std() / np.sqrt(len(x) - 2)
    brightest = bright & (levels >= np.median(levels[bright]))
    return _Spread(slope, error, float(np.median(spreads[brightest] / levels[brightest])))


def _are_logged(seen: np.ndarray, nonzero: np.ndarray, hint: str | None) -> bool:
    """For values that are small enough to be logs, and never negative."""
    # Two-colour ratios are as small as logs, but never 0, and with a long tail that a log removes.
    if np.nanmin(seen) > 0 and _skew(nonzero) > 3 and abs(_skew(np.log(nonzero))) < 1:
        return False
    is_sparse = (seen == 0).mean() > 0.5 and _skew(nonzero) < 3  # as single cells are
    if (
        hint in LOGS
        or is_sparse
        or (seen.shape[1] >= _GENOME_WIDE and nonzero.max() < 25 and np.quantile(nonzero, 0.99) > 4)
    ):
        return True
    spread = _spread_follows_level(seen)
    if _skew(nonzero) < 0.5 or spread.relative < 0.12 or spread.slope + 2 * spread.error < 0.7:
        return True
    if spread.slope - 2 * spread.error > 0.6:
        return False
    if np.isnan(spread.slope):  # too few values to tell, or to matter
        return True
    raise UnclearScaleError(
        f"its values, from {np.nanmin(seen):.3g} to {nonzero.max():.3g}, may be logs or small unlogged ones such as "
        "FPKM; give --scale log2, --scale tpm or --scale linear"
    )


def _skew(values: np.ndarray) -> float:
    centred = values - values.mean()
    return float((centred * centred * centred).mean() / (centred.std() or 1) ** 3)


def _require_one_scale(seen: np.ndarray, samples: Sequence[str]) -> None:
    """A dim sample's values are small too, but only a log brings them close together."""
    highest = np.fmax.reduce(seen, axis=1)
    small, large = highest < 35, highest > 2 * _LARGEST_LOG
    if not (small.any() and large.any()) or seen.shape[1] < 10:
        return
    positive = np.where(seen > 0, seen, np.nan)
    small &= np.nansum(positive % 1, axis=1) > 0  # a shallow library is whole, and no log
    if not small.any():
        return
    middle, top = np.nanquantile(positive[small | large], [0.5, 0.95], axis=1)
    reach, is_small = np.log(top / middle), small[small | large]
    if np.median(reach[~is_small]) < 2 * np.median(reach[is_small]):
        return
    if large.sum() <= small.sum():
        odd, cause = large, f"most are logs, but values reach {highest[large].max():,.0f} in"
    else:
        odd, cause = small, f"most are not logged, but values end at {highest[small].max():.3g} in"
    raise MixedScalesError(
        f"the samples are not on one scale: {cause} {', '.join(samples[k] for k in np.flatnonzero(odd)[:10])}. "
        "Put all on one scale, or leave those out of the sample table"
    )
