"""The graph Fourier transform and polynomial filters. A signal is a sample: a value on each gene."""

from typing import Literal

import numpy as np
from numpy.polynomial import chebyshev
from scipy import sparse

from oncosift.ops.network.c3net import Network

Response = Literal["low-pass", "high-pass", "high-pass-ramp"]
MAX_COMPONENT = 5000  # genes; a dense eigendecomposition grows with the cube
_RESPONSES = {
    "low-pass": lambda frequency: 1 - frequency / 2,
    "high-pass": lambda frequency: (1 + np.sign(frequency - 1)) / 2,
    "high-pass-ramp": lambda frequency: frequency / 2,
}


def adjacency(network: Network, signed: bool = False) -> sparse.csr_array:
    """Weights are 1, or the sign of r, which keeps opposed partners from cancelling."""
    weights = np.where(signed & (network.correlation < 0), -1.0, 1.0)
    upper = sparse.coo_array((weights, (network.first, network.second)), shape=(network.genes,) * 2)
    return (upper + upper.T).tocsr()


def laplacian(weights: sparse.csr_array) -> sparse.csr_array:
    """I − D^(−1/2) A D^(−1/2). An isolated gene has 1."""
    scale = sparse.diags_array(np.maximum(abs(weights).sum(axis=1), 1) ** -0.5)
    return (sparse.eye_array(weights.shape[0]) - scale @ weights @ scale).tocsr()


def filter_coefficients(response: Response, order: int) -> np.ndarray:
    """The least-squares fit on [0, 2], in Chebyshev polynomials of L − I, without trailing zeros."""
    frequencies = np.linspace(0, 2, 1001)
    return chebyshev.chebtrim(chebyshev.chebfit(frequencies - 1, _RESPONSES[response](frequencies), order), 1e-12)


def apply_filter(graph: sparse.csr_array, coefficients: np.ndarray, signals: np.ndarray) -> np.ndarray:
    """h(L) times (gene, sample) signals, by one sparse product for each order."""
    shifted = graph - sparse.eye_array(graph.shape[0])
    previous, current, filtered = None, signals, coefficients[0] * signals
    for coefficient in coefficients[1:]:
        previous, current = current, shifted @ current if previous is None else 2 * (shifted @ current) - previous
        filtered += coefficient * current
    return filtered


def within_reach(weights: sparse.csr_array, genes: np.ndarray, steps: int) -> np.ndarray:
    """The genes that a filter of this order reads to give the values of `genes`."""
    reached = np.isin(np.arange(weights.shape[0]), genes)
    for _ in range(steps):
        reached |= abs(weights) @ reached > 0
    return np.flatnonzero(reached)


def fourier_transform(graph: sparse.csr_array, signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ascending frequencies, and the (frequency, sample) coefficients of (gene, sample) signals.

    It is exact and works component by component, all of one size at once: C3NET's are small trees.
    """
    from scipy.sparse.csgraph import connected_components

    component = connected_components(graph, directed=False)[1]
    sizes = np.bincount(component)[component]
    if sizes.max() > MAX_COMPONENT:
        raise ValueError(f"a component has {sizes.max():,} genes, and the limit is {MAX_COMPONENT:,}")
    frequencies, coefficients = np.empty(len(signals)), np.empty(signals.shape)
    for size in np.unique(sizes):
        genes = np.flatnonzero(sizes == size)
        genes = genes[np.argsort(component[genes], kind="stable")]
        entries = graph[genes][:, genes].tocoo()
        blocks = np.zeros((len(genes) // size, size, size))
        blocks[entries.row // size, entries.row % size, entries.col % size] = entries.data
        values, vectors = np.linalg.eigh(blocks)
        frequencies[genes] = values.ravel()
        coefficients[genes] = (vectors.mT @ signals[genes].reshape(len(blocks), size, -1)).reshape(len(genes), -1)
    order = np.argsort(frequencies, kind="stable")
    return frequencies[order], coefficients[order]
