"""Each gene's strongest partner within a pair of blocks, from float32 products in cache-sized tiles."""

from dataclasses import dataclass

import numpy as np

from oncosift.ops.compiled import kernel

LARGEST_SQUARE = 0.999999  # of r, so that copies of a gene have a finite mutual information
_TILE = 1024
_ROWS_A_LOG = 32  # products of this many 1 − r² cannot underflow


@dataclass
class Partners:
    """The two largest |r| of each gene so far, and who has the largest."""

    best: np.ndarray
    second: np.ndarray
    partner: np.ndarray

    @classmethod
    def none(cls, genes: int) -> "Partners":
        return cls(np.full(genes, -1, np.float32), np.full(genes, -1, np.float32), np.zeros(genes, np.int32))

    def absorb(self, start: int, other: "Partners") -> None:
        own = np.s_[start : start + len(other.best)]
        self.second[own] = np.max([self.second[own], other.second, np.minimum(self.best[own], other.best)], axis=0)
        self.partner[own] = np.where(other.best > self.best[own], other.partner, self.partner[own])
        self.best[own] = np.maximum(self.best[own], other.best)

    def _as_bits(self, start: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # The bits of a float that is not negative sort as it does, and integer maxima vectorise.
        return self.best[start:].view(np.int32), self.second[start:].view(np.int32), self.partner[start:]


def scan_blocks(
    rows: np.ndarray, columns: np.ndarray, row_start: int, column_start: int, with_information: bool
) -> tuple[Partners, Partners, float]:
    """The partners of both blocks' genes, and the sum of their pairs' mutual information if asked.

    A block is (gene, sample) of unit length. A block against itself covers its upper triangle.
    """
    of_rows, of_columns, information = Partners.none(len(rows)), Partners.none(len(columns)), 0.0
    buffer = np.empty(_TILE * _TILE, np.float32)
    for top in range(0, len(rows), _TILE):
        for left in range(top if row_start == column_start else 0, len(columns), _TILE):
            first, second = rows[top : top + _TILE], columns[left : left + _TILE]
            tile = np.matmul(first, second.T, out=buffer[: len(first) * len(second)].reshape(len(first), -1))
            starts = row_start + top, column_start + left
            _scan_tile(tile.view(np.int32), *starts, *of_rows._as_bits(top), *of_columns._as_bits(left))
            if with_information:
                information += _summed_information(tile, starts[0] == starts[1])
    return of_rows, of_columns, information


@kernel
def _scan_tile(
    tile: np.ndarray,
    top: int,
    left: int,
    row_best: np.ndarray,
    row_second: np.ndarray,
    row_partner: np.ndarray,
    best: np.ndarray,
    second: np.ndarray,
    partner: np.ndarray,
) -> None:
    width = np.uint64(tile.shape[1])
    for i in range(len(tile)):
        first = np.uint64(i + 1 if top == left else 0)
        largest, gene = np.int32(-1), np.int32(top + i)
        for j in range(first, width):
            size, so_far = np.int32(tile[i, j] & 0x7FFFFFFF), best[j]
            largest = max(largest, size)
            second[j] = max(second[j], min(size, so_far))
            partner[j] = gene if size > so_far else partner[j]
            best[j] = max(size, so_far)
        if first >= width or largest <= row_second[i]:
            continue
        if largest <= row_best[i]:
            row_second[i] = largest
            continue
        place, runner_up = np.int32(0), row_best[i]
        for j in range(first, width):
            place = max(place, np.int32(j) if np.int32(tile[i, j] & 0x7FFFFFFF) == largest else np.int32(0))
        for j in range(first, width):
            runner_up = max(runner_up, np.int32(tile[i, j] & 0x7FFFFFFF) if np.int32(j) != place else runner_up)
        row_best[i], row_second[i], row_partner[i] = largest, runner_up, left + place


@kernel
def _summed_information(tile: np.ndarray, upper_only: bool) -> float:
    products, total = np.ones(tile.shape[1]), 0.0
    for i in range(len(tile)):
        for j in range(np.uint64(i + 1 if upper_only else 0), np.uint64(len(products))):
            square = np.float64(tile[i, j]) * np.float64(tile[i, j])
            products[j] *= 1 - (square if square < LARGEST_SQUARE else LARGEST_SQUARE)
        if i % _ROWS_A_LOG == _ROWS_A_LOG - 1 or i == len(tile) - 1:
            for j in range(len(products)):
                if products[j] < 1e-100 or i == len(tile) - 1:
                    total += np.log(products[j])
                    products[j] = 1.0
    return -total / 2
