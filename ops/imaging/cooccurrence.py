"""Grey-level co-occurrence counts at distance 1."""

import numpy as np

from oncosift.ops.compiled import kernel

LEVELS = 32
_TRIPLES = LEVELS**3 + 16  # padded, so that the tables do not share cache sets


@kernel
def count_pairs(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Symmetric counts at 0°, 90°, 45° and 135° without level 0, and which levels are present.

    A pixel is counted with two neighbours at once, which halves the increments. Beyond the
    border lies level 0, whose pairs are dropped anyway.
    """
    height, width = plane.shape
    triples = np.zeros((4, _TRIPLES), np.uint32)
    rows = np.zeros((2, width + 2), np.uint8)
    straight, slanted = np.zeros(width + 1, np.uint16), np.zeros(width + 1, np.uint16)
    for y in range(-1, height):
        row, below = rows[y & 1], rows[(y + 1) & 1]
        if y + 1 < height:
            source = plane[y + 1]
            for x in range(width):
                below[x + 1] = source[x]
        else:
            below[:] = 0
        if y < 0:
            continue
        for x in range(width):
            centre = np.uint16(row[x + 1]) << 10
            straight[x] = centre | np.uint16(row[x + 2]) << 5 | below[x + 1]
            slanted[x] = centre | np.uint16(below[x]) << 5 | below[x + 2]
        # Even and odd columns have their own tables, so that flat areas do not wait on one counter.
        for pair in range((width + 1) // 2):
            triples[0, straight[2 * pair]] += 1
            triples[1, slanted[2 * pair]] += 1
            triples[2, straight[2 * pair + 1]] += 1
            triples[3, slanted[2 * pair + 1]] += 1
    triples[2, 0] -= height * (width % 2)  # the padding of an odd row
    return _pairs_from_triples(triples)


@kernel
def _pairs_from_triples(triples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    directed = np.zeros((4, LEVELS, LEVELS), np.uint32)
    present = np.zeros(LEVELS, np.bool_)
    for kind in range(2):
        for centre in range(LEVELS):
            by_second = directed[2 * kind + 1, centre]
            for first in range(LEVELS):
                start = (centre * LEVELS + first) * LEVELS
                even, odd = triples[kind, start:], triples[kind + 2, start:]
                total = np.uint32(0)
                for second in range(len(by_second)):
                    count = np.uint32(even[second] + odd[second])
                    by_second[second] += count
                    total = np.uint32(total + count)
                directed[2 * kind, centre, first] = total
                if kind == 0 and total > 0:
                    present[centre] = True
    pairs = np.zeros((4, LEVELS, LEVELS), np.int64)
    for direction in range(4):
        for i in range(1, LEVELS):
            for j in range(1, LEVELS):
                pairs[direction, i, j] = directed[direction, i, j] + directed[direction, j, i]
    return pairs, present
