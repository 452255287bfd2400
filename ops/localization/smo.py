"""Sequential minimal optimisation of an SVM's dual, on a precomputed RBF kernel.

Unlike libsvm it can start from the solution for a smaller C, which makes a whole path of C
values little dearer than its last one.
"""

import numpy as np

from oncosift.ops.compiled import kernel

MAX_SAMPLES = 0xFFFF
_TOLERANCE = 1e-3  # libsvm's default
_NONE = np.iinfo(np.int64).min


def solve_path(gram: np.ndarray, positive: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Signed dual coefficients (cost, sample) and intercepts, for ascending `costs`.

    `gram` is float32 with a unit diagonal. With one class alone the score is its sign.
    """
    signs = np.where(positive, 1.0, -1.0)
    coefficients, intercepts = np.zeros((len(costs), len(signs))), np.full(len(costs), signs[0])
    if np.ptp(signs) == 0:
        return coefficients, intercepts
    current, residual = np.zeros(len(signs)), signs.copy()
    for step, cost in enumerate(costs):
        if step and np.abs(current).max() >= costs[step - 1]:
            # Most samples at the old bound end at the new one, and scaling keeps the sum at 0.
            growth = cost / costs[step - 1]
            current = np.clip(current * growth, -cost, cost)
            residual = signs - growth * (signs - residual)
        lower, upper = np.minimum(signs * cost, 0), np.maximum(signs * cost, 0)
        _optimise(gram, lower, upper, current, residual)
        can_rise, can_fall = current < upper, current > lower
        free = can_rise & can_fall
        coefficients[step] = current
        intercepts[step] = (
            residual[free].mean() if free.any() else (residual[can_rise].max() + residual[can_fall].min()) / 2
        )
    return coefficients, intercepts


@kernel
def _ranked(value: float, index: int) -> int:
    """An integer that sorts as `value` does and carries `index`: an argmax that vectorises."""
    bits = np.float64(value).view(np.int64)
    return int(((bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)) & ~MAX_SAMPLES) | index)


@kernel
def _optimise(
    gram: np.ndarray, lower: np.ndarray, upper: np.ndarray, coefficients: np.ndarray, residual: np.ndarray
) -> None:
    """Pairs are chosen by second-order gain (Fan, Chen and Lin 2005)."""
    size = len(residual)
    i = j = 0
    step = 0.0
    for _ in range(10_000_000):
        best = _NONE
        for t in range(size):
            value = residual[t] - step * (np.float64(gram[i, t]) - np.float64(gram[j, t]))
            residual[t] = value
            best = max(best, _ranked(value, t) if coefficients[t] < upper[t] else _NONE)
        i = best & MAX_SAMPLES
        top, best, violations = residual[i], _NONE, 0
        for t in range(size):
            gap = top - residual[t]
            gap = gap if (coefficients[t] > lower[t]) & (gap > 0) else 0.0
            violations += gap > _TOLERANCE
            best = max(best, _ranked(gap * gap / (1.000001 - gram[i, t]), t))
        if violations == 0:
            return
        j = best & MAX_SAMPLES
        room_up, room_down = upper[i] - coefficients[i], coefficients[j] - lower[j]
        step = min((top - residual[j]) / max(2.0 - 2.0 * gram[i, j], 1e-12), room_up, room_down)
        coefficients[i] = upper[i] if step == room_up else coefficients[i] + step
        coefficients[j] = lower[j] if step == room_down else coefficients[j] - step
