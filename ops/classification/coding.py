"""Sparse and non-negative codes from a Gram matrix alone, by an active-set method."""

import numpy as np

from oncosift.ops.compiled import kernel

_RIDGE = 1e-11  # of a diagonal entry; it lets a copy of a sample, or one too many, enter and swap
_TOLERANCE = 1e-10


def sparse_codes(
    gram: np.ndarray, products: np.ndarray, penalties: float | np.ndarray = 0.0, signed: bool = False
) -> np.ndarray:
    """For each row Xᵀy of `products`, the z that minimises ‖y − Xz‖² + Σ penalty |z|; z ≥ 0 unless `signed`."""
    codes = np.zeros(products.shape)
    thresholds = np.array(np.broadcast_to(np.divide(penalties, 2), products.shape), order="C")
    _solve_all(
        np.array(gram, np.float64, order="C"), np.array(products, np.float64, order="C"), thresholds, signed, codes
    )
    return codes


@kernel
def _factor_rows(gram: np.ndarray, active: np.ndarray, first: int, size: int, factor: np.ndarray) -> None:
    """Cholesky's rows from `first` on; those above are still right."""
    for i in range(first, size):
        for j in range(i + 1):
            total = gram[active[i], active[j]]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            floor = _RIDGE * gram[active[i], active[i]]
            factor[i, j] = total / factor[j, j] if j < i else np.sqrt(max(total, 0.0) + floor)


@kernel
def _substitute(factor: np.ndarray, values: np.ndarray, size: int) -> None:
    for i in range(size):
        for k in range(i):
            values[i] -= factor[i, k] * values[k]
        values[i] /= factor[i, i]
    for i in range(size - 1, -1, -1):
        values[i] /= factor[i, i]
        for k in range(i):
            values[k] -= factor[i, k] * values[i]


@kernel
def _solve_all(gram: np.ndarray, products: np.ndarray, thresholds: np.ndarray, signed: bool, codes: np.ndarray) -> None:
    """Lawson and Hanson's method; a coefficient keeps the sign with which it entered."""
    count = len(gram)
    factor, active = np.empty((count, count)), np.empty(count, np.int64)
    signs, target, slope = np.empty(count), np.empty(count), np.empty(count)
    for sample in range(len(products)):
        product, threshold, code = products[sample], thresholds[sample], codes[sample]
        size, least = 0, 0.0
        for j in range(count):
            least = max(least, _TOLERANCE * abs(product[j]))
        for _ in range(10 * count):
            for j in range(count):
                slope[j] = product[j]
            for i in range(size):
                row, weight = gram[active[i]], code[active[i]]
                for j in range(count):
                    slope[j] -= weight * row[j]
            entering, gain = -1, least
            for j in range(count):
                excess = (abs(slope[j]) if signed else slope[j]) - threshold[j]
                if code[j] == 0 and excess > gain:
                    entering, gain = j, excess
            if entering < 0:
                break
            active[size], signs[entering] = entering, 1.0 if slope[entering] > 0 else -1.0
            stale, size = size, size + 1
            while size:
                _factor_rows(gram, active, stale, size, factor)
                for i in range(size):
                    target[i] = product[active[i]] - signs[active[i]] * threshold[active[i]]
                _substitute(factor, target, size)
                step, blocking = 1.0, -1
                for i in range(size):
                    now = code[active[i]]
                    if signs[active[i]] * target[i] <= 0 and (blocking < 0 or now / (now - target[i]) < step):
                        step, blocking = now / (now - target[i]) if now else 0.0, i
                for i in range(size):
                    code[active[i]] += step * (target[i] - code[active[i]])
                if blocking < 0:
                    break
                code[active[blocking]], kept, stale = 0.0, 0, size
                for i in range(size):
                    if signs[active[i]] * code[active[i]] > 0:
                        active[kept], kept = active[i], kept + 1
                    else:
                        code[active[i]], stale = 0.0, min(stale, i)
                size = kept
            if code[entering] == 0:
                break  # rounding alone had made it look useful
