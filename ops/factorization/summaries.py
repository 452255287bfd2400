"""What to read from factorizations: each metagene's own genes, and how stable a rank is."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist

_MOST_SAMPLES = 2000


def specificity(metagenes: np.ndarray) -> np.ndarray:
    """A gene's loading less its mean loading in the other metagenes."""
    return metagenes - (metagenes.sum(axis=0) - metagenes) / max(len(metagenes) - 1, 1)


def stability(coordinates: Sequence[np.ndarray]) -> tuple[float, float]:
    """The cophenetic correlation (Brunet et al. 2004) and dispersion (Kim and Park 2007) of the restarts.

    Both are 1 when every restart groups the samples alike by their largest coordinate.
    """
    clusters = np.column_stack([own.argmax(axis=1) for own in coordinates])
    apart = pdist(clusters[:: -(-len(clusters) // _MOST_SAMPLES)], "hamming")
    dispersion = float(np.mean(4 * (apart - 0.5) ** 2))
    return (float(cophenet(linkage(apart, "average"), apart)[0]) if np.ptp(apart) else 1.0), dispersion
