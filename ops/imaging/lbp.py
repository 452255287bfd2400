"""Local binary patterns over the square 3 × 3 neighbourhood."""

import numpy as np

from oncosift.ops.compiled import kernel

LBP_NAMES = tuple(f"lbp_{code}" for code in range(256))
_OUTSIDE = 256
_LANES = 4  # separate histograms, so that a run of one code does not wait on one counter


def lbp_frequencies(plane: np.ndarray, region: np.ndarray | None = None) -> np.ndarray:
    """The share of each code among the pixels whose whole neighbourhood is in the plane and region."""
    inside = np.empty((0, 0), np.bool_) if region is None else np.ascontiguousarray(region)
    counts = _count_codes(np.ascontiguousarray(plane), inside).sum(axis=0)[:_OUTSIDE]
    return counts / max(counts.sum(), 1)


@kernel
def _count_codes(plane: np.ndarray, region: np.ndarray) -> np.ndarray:
    height, width = plane.shape
    counts = np.zeros((_LANES, _OUTSIDE + 1), np.uint32)
    codes = np.full(width + _LANES, _OUTSIDE, np.uint16)
    for y in range(1, height - 1):
        above, row, below = plane[y - 1], plane[y], plane[y + 1]
        for x in range(width - 2):
            centre = row[x + 1]
            codes[x] = (
                np.uint8(below[x + 1] >= centre)
                | np.uint8(below[x] >= centre) << 1
                | np.uint8(row[x] >= centre) << 2
                | np.uint8(above[x] >= centre) << 3
                | np.uint8(above[x + 1] >= centre) << 4
                | np.uint8(above[x + 2] >= centre) << 5
                | np.uint8(row[x + 2] >= centre) << 6
                | np.uint8(below[x + 2] >= centre) << 7
            )
        if region.size:
            for neighbour_y in range(y - 1, y + 2):
                inside = region[neighbour_y]
                for x in range(width - 2):
                    codes[x] = codes[x] if inside[x] & inside[x + 1] & inside[x + 2] else _OUTSIDE
        for group in range((width + _LANES - 3) // _LANES):
            for lane in range(_LANES):
                counts[lane, codes[_LANES * group + lane]] += 1
    return counts
