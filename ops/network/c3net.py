"""C3NET (Altay and Emmert-Streib 2010): each gene links to its partner of highest mutual information."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, Literal

import numpy as np

from oncosift.ops.expression.ranks import average_ranks
from oncosift.ops.network.scan import LARGEST_SQUARE, Partners, scan_blocks

# Raise this whenever the same values and settings would give other edges.
NETWORK_VERSION = 1
BLOCK_GENES = 4096
Correlation = Literal["pearson", "spearman"]
Threshold = float | Literal["mean", "significance"]
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
_TIE = 1e-12
_SETTLED_AT_ONCE = 512


@dataclass(frozen=True)
class Network:
    """Undirected edges with `first` < `second`."""

    genes: int
    first: np.ndarray
    second: np.ndarray
    correlation: np.ndarray
    threshold: float = 0.0

    @property
    def information(self) -> np.ndarray:
        return mutual_information(self.correlation)


def mutual_information(correlation: np.ndarray) -> np.ndarray:
    return -0.5 * np.log1p(-np.minimum(correlation**2, LARGEST_SQUARE))


def unit_genes(values: np.ndarray, correlation: Correlation = "pearson") -> np.ndarray:
    """(gene, sample), centred and of unit length, so that products are correlations. A constant gene is 0."""
    unit = np.array(values.T, np.float64, order="C")
    for start in range(0, len(unit), 1024):
        block = unit[start : start + 1024]
        if correlation == "spearman":
            block[:] = average_ranks(block)
        block -= block[:, :1].copy()  # exactly 0 for a constant gene, which its mean need not leave
        block -= block.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        block /= np.where(lengths > 0, lengths, 1)[:, None]
    return unit


def c3net(
    unit: np.ndarray,
    threshold: Threshold = "significance",
    alpha: float = 0.05,
    block_genes: int = BLOCK_GENES,
    mapper: Mapper = map,
    shared: Any = None,
) -> Network:
    """`mapper` runs the tasks, which read their blocks from `shared`: any sliceable copy of `unit`."""
    genes, samples = unit.shape
    varying = np.asarray(unit.any(axis=1))
    pairs = int(varying.sum()) * (int(varying.sum()) - 1) // 2
    if not pairs:
        return network_of(unit, np.empty(0, int), np.empty(0, int))
    shared = unit if shared is None else shared
    blocks = list(combinations_with_replacement(range(0, genes, block_genes), 2))
    partners, information = Partners.none(genes), 0.0
    scanned = mapper(partial(_scan, shared, block_genes, threshold == "mean"), blocks)
    for (row_start, column_start), (of_rows, of_columns, summed) in zip(blocks, scanned, strict=True):
        partners.absorb(row_start, of_rows)
        partners.absorb(column_start, of_columns)
        information += summed
    # Single precision cannot order these; in double precision the result does not depend on the blocks.
    rounding = 8 * np.finfo(np.float32).eps * np.sqrt(samples)
    doubtful = np.flatnonzero(varying & (partners.best - partners.second <= rounding))
    batches = [doubtful[start : start + _SETTLED_AT_ONCE] for start in range(0, len(doubtful), _SETTLED_AT_ONCE)]
    settled = mapper(partial(_settle, shared, block_genes), [(batch, unit[batch]) for batch in batches])
    for batch, found in zip(batches, settled, strict=True):
        partners.partner[batch] = found
    if threshold == "mean":
        threshold = information / pairs * (1 - 1e-6)  # single precision must not drop an edge at the mean itself
    elif threshold == "significance":
        threshold = significant_information(samples, alpha / pairs)
    linked = np.flatnonzero(varying & varying[partners.partner])
    return network_of(unit, linked, partners.partner[linked], threshold)


def significant_information(samples: int, level: float) -> float:
    """The mutual information that an unrelated pair exceeds with this probability."""
    from scipy.special import betaincinv

    return float(-0.5 * np.log(betaincinv((samples - 2) / 2, 0.5, level))) if samples > 2 else np.inf


def network_of(unit: np.ndarray, genes: np.ndarray, partners: np.ndarray, threshold: float = 0.0) -> Network:
    """The distinct links whose mutual information reaches the threshold."""
    first, second = np.divmod(
        np.unique(np.minimum(genes, partners).astype(np.int64) * len(unit) + np.maximum(genes, partners)), len(unit)
    )
    correlation = np.empty(len(first))
    for start in range(0, len(first), 256):
        edges = np.s_[start : start + 256]
        correlation[edges] = np.einsum("ij,ij->i", unit[first[edges]], unit[second[edges]])
    kept = mutual_information(correlation) >= threshold
    return Network(len(unit), first[kept], second[kept], correlation[kept].clip(-1, 1), float(threshold))


def _scan(unit: Any, size: int, with_information: bool, starts: tuple[int, int]) -> tuple[Partners, Partners, float]:
    blocks = {start: np.asarray(unit[start : start + size], np.float32) for start in {*starts}}
    return scan_blocks(blocks[starts[0]], blocks[starts[1]], *starts, with_information)


def _settle(unit: Any, size: int, batch: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The lowest index wins a tie."""
    genes, own = batch
    best, partner = np.full(len(genes), -1.0), np.zeros(len(genes), np.int64)
    for start in range(0, unit.shape[0], size):
        strengths = np.abs(own @ np.asarray(unit[start : start + size]).T)
        inside = (genes >= start) & (genes < start + size)
        strengths[inside, genes[inside] - start] = -1
        largest = strengths.max(axis=1)
        better = largest > best + _TIE
        partner[better] = start + (strengths >= largest[:, None] - _TIE).argmax(axis=1)[better]
        best[better] = largest[better]
    return partner
