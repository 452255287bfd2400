"""Numbers that stand for "not measured", and missing values that stand for "not detected"."""

import re

import numpy as np

from oncosift.ops.expression.ranks import column_medians, some_rows

_SENTINEL = re.compile(r"-?9{2,}(\.9+)?|-8{2,}|-10{2,}|-?1e\+?[1-9]\d+")
_LOG_GAP, _SPREADS = 3, 4  # from a code to the other values of the genes that have it
_LEAST_INTENSITY = 50
_RARE = 0.1  # of the values; a whole genome's true zeros are several times as many
_NEAR_ZERO = 2  # on a log scale: under three reads per million


def sentinel_codes(values: np.ndarray) -> tuple[float, ...]:
    """Such as −999 or 9999, far beyond every other value; or −1, as the one negative among counts or proportions."""
    codes, least = [], float(np.fmin.reduce(values, axis=None))
    if least < 0 and least == round(least):
        others = some_rows(values, 100)
        others = others[others > least]
        if others.size > 100 and others.min() >= 0 and (others.max() <= 1 or (others == others.round()).all()):
            return (least,)
    for sign, extreme in ((-1, np.fmin), (1, np.fmax)):
        rest = values
        while _SENTINEL.fullmatch(f"{(code := float(extreme.reduce(rest, axis=None))):.7g}") and sign * code > 0:
            rest = np.where(rest == code, np.nan, rest)
            nearest = sign * float(extreme.reduce(rest, axis=None))
            if not nearest < abs(code) / 2:
                break
            codes.append(code)
    return tuple(codes)


def floor_is_a_code(values: np.ndarray, is_log: bool) -> bool:
    """Whether the least value, such as 0, replaces missing ones.

    A true floor is met by faint genes. A code also stands amid the values of bright ones.
    """
    least = np.nanmin(values)
    at_floor = values == least
    if least > 0 or least != round(least) or (not is_log and least < -1):
        return False
    affected = at_floor.any(axis=0) & (values > least).any(axis=0)
    if not affected.any():
        return bool(is_log and (values > least).any() and values[values > least].min() - least > 2 * _LOG_GAP)
    others = np.where(at_floor, np.nan, values)[:, affected]
    levels, weights = column_medians(others), at_floor[:, affected].sum(axis=0)
    level = np.median(levels.repeat(weights))
    if not is_log:
        shares = at_floor.mean(axis=0)
        reliable = column_medians(np.where(at_floor, np.nan, values)[:, (shares <= np.median(shares)) & (shares < 1)])
        is_amid_the_rest = at_floor[:, shares < 1].mean() < _RARE and level > np.nanquantile(reliable, 0.25)
        return bool(level > _LEAST_INTENSITY or is_amid_the_rest)
    spread = 1.4826 * np.median(column_medians(np.abs(others - levels)))
    clipped = np.nanmin(others) - least < 0.1 * (level - least) and least < 0  # ratios are often cut off at a limit
    return bool(level - least > max(_LOG_GAP, _SPREADS * spread) and not clipped)


def missing_is_undetected(logs: np.ndarray) -> bool:
    """For log(x + 1) without any zeros, in which it is the genes near zero that have missing values."""
    missing = np.isnan(logs)
    affected = missing.any(axis=0) & ~missing.all(axis=0)
    if missing[:, affected].sum() < 0.02 * logs.size or not 0 < np.nanmin(logs) < _NEAR_ZERO / 2 + 0.01:
        return False
    levels = column_medians(logs[:, affected]).repeat(missing[:, affected].sum(axis=0))
    return bool(np.median(levels) < min(_NEAR_ZERO, 0.7 * np.nanmedian(logs)))


def detection_limit(logs: np.ndarray) -> np.ndarray:
    """For each gene, a value that an undetected one lies below: the matrix's first percentile, or the gene's least."""
    seen = some_rows(logs, 100)
    return np.fmin(np.nanquantile(seen if np.isfinite(seen).any() else logs, 0.01), np.fmin.reduce(logs, axis=0))
