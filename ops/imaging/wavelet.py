"""The decimated 2-D Daubechies transform, equal to PyWavelets' in `symmetric` mode."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pywt

from oncosift.ops.compiled import kernel

DEPTH = 10
_LONGEST_FILTER = 20
_TAPS_A_PASS = 4
# The first levels hold 98% of the work. After them Haar's integer sums would outgrow float32.
_SINGLE_PRECISION_LEVELS = 3


@dataclass(frozen=True)
class Details:
    """The H, V and D bands of one level. Coefficients are `unit` times the values here."""

    level: int
    bands: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    squares: np.ndarray
    unit: float
    noise: float  # a range no wider than this is rounding error


class Transform:
    """Decomposes one plane with any wavelet, reusing its memory: fresh pages cost as much as the sums."""

    def __init__(self, plane: np.ndarray) -> None:
        self._plane = np.ascontiguousarray(plane)
        self._peak = float(plane.max())
        self._buffers: list[np.ndarray] = []
        shape = plane.shape
        for level in range(1, DEPTH + 1):
            shape = tuple(max(side // 2 + _LONGEST_FILTER // 2, _LONGEST_FILTER) for side in shape)
            dtype = np.float32 if level <= _SINGLE_PRECISION_LEVELS else np.float64
            self._buffers.append(np.empty(4 * shape[0] * shape[1], dtype))

    def levels(self, wavelet: str) -> Iterator[Details]:
        """Levels 1 to 10. The bands are overwritten by the next wavelet's."""
        source = self._plane
        for level, buffer in enumerate(self._buffers, 1):
            taps, length = _filters(wavelet, buffer.dtype)
            height, width = ((side + length - 1) // 2 for side in source.shape)
            bands = buffer[: 4 * height * width].reshape(4, height, width)
            extremes = np.empty((2, 3, width), buffer.dtype)
            extremes[0], extremes[1] = np.inf, -np.inf
            squares = np.zeros((3, width))
            if level == _SINGLE_PRECISION_LEVELS + 1:
                source = source.astype(np.float64)
            _decompose(source, taps, bands, extremes, squares)
            exact = length == 2
            yield Details(
                level,
                bands[1:],
                extremes[0].min(axis=1),
                extremes[1].max(axis=1),
                squares.sum(axis=1),
                unit=0.5**level if exact else 1.0,
                noise=0.0 if exact else 1e-6 * self._peak * 2**level,
            )
            source = bands[0]


@cache
def _filters(wavelet: str, dtype: np.dtype) -> tuple[np.ndarray, int]:
    """The low- and high-pass taps, padded to whole passes. Haar's are ±1, so that it is exact."""
    bank = pywt.Wavelet(wavelet)
    taps = np.array([bank.dec_lo, bank.dec_hi])
    if bank.dec_len == 2:
        taps = np.sign(taps)
    return np.pad(taps, ((0, 0), (0, -bank.dec_len % _TAPS_A_PASS))).astype(dtype), bank.dec_len


@kernel
def _mirror(index: int, size: int) -> int:
    index %= 2 * size
    return index if index < size else 2 * size - 1 - index


@kernel
def _filter(flat: np.ndarray, starts: np.ndarray, taps: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Both filters over the runs of `flat` that begin at `starts`, one run for each tap."""
    for j in range(0, taps.shape[1], _TAPS_A_PASS):
        a, b, c, d = flat[starts[j] :], flat[starts[j + 1] :], flat[starts[j + 2] :], flat[starts[j + 3] :]
        l0, l1, l2, l3 = taps[0, j], taps[0, j + 1], taps[0, j + 2], taps[0, j + 3]
        h0, h1, h2, h3 = taps[1, j], taps[1, j + 1], taps[1, j + 2], taps[1, j + 3]
        for x in range(len(low)):
            smooth = (l0 * a[x] + l1 * b[x]) + (l2 * c[x] + l3 * d[x])
            detail = (h0 * a[x] + h1 * b[x]) + (h2 * c[x] + h3 * d[x])
            low[x] = smooth + low[x] if j else smooth
            high[x] = detail + high[x] if j else detail


@kernel
def _track(row: np.ndarray, lows: np.ndarray, highs: np.ndarray, squares: np.ndarray) -> None:
    """Totals are kept by column, which vectorises without reordering any sum."""
    for x in range(len(row)):
        value, low, high = row[x], lows[x], highs[x]
        lows[x] = value if value < low else low
        highs[x] = value if value > high else high
        squares[x] += value * value


@kernel
def _split(row: np.ndarray, margin: int, even: np.ndarray, odd: np.ndarray) -> None:
    """The mirrored row's even and odd samples, from `margin` pairs before its start."""
    whole = len(row) // 2
    inner_even, inner_odd = even[margin:], odd[margin:]
    for k in range(whole):
        inner_even[k], inner_odd[k] = row[2 * k], row[2 * k + 1]
    for edge in range(len(even) - whole):
        k = edge if edge < margin else edge + whole
        even[k] = row[_mirror(2 * (k - margin), len(row))]
        odd[k] = row[_mirror(2 * (k - margin) + 1, len(row))]


@kernel
def _decompose(
    source: np.ndarray, taps: np.ndarray, bands: np.ndarray, extremes: np.ndarray, squares: np.ndarray
) -> None:
    """One level: rows are filtered into a ring that stays in cache, then the ring is filtered down."""
    _, height, width = bands.shape
    length = taps.shape[1]
    margin = length // 2 - 1
    half, stride = width + margin, (width + 15) // 16 * 16
    phases = np.empty(2 * half, bands.dtype)
    ring = np.empty((2, length * stride), bands.dtype)
    across, down = np.empty(length, np.int64), np.empty(length, np.int64)
    for j in range(length):
        across[j] = (0 if j % 2 else half) + margin - j // 2
    for y in range(2 - length, 2 * height):
        _split(source[_mirror(y, len(source))], margin, phases[:half], phases[half:])
        slot = y % length * stride
        _filter(phases, across, taps, ring[0, slot : slot + width], ring[1, slot : slot + width])
        if y > 0 and y % 2:
            for j in range(length):
                down[j] = (y - j) % length * stride
            for side in range(2):
                _filter(ring[side], down, taps, bands[2 * side, y // 2], bands[2 * side + 1, y // 2])
            for band in range(3):
                _track(bands[band + 1, y // 2], extremes[0, band], extremes[1, band], squares[band])
