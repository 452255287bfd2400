"""Nearest-neighbour graphs of genes."""

from typing import Literal

import numpy as np

from oncosift.ops.network.c3net import Network, network_of, unit_genes

Distance = Literal["euclidean", "manhattan", "correlation"]


def neighbour_network(values: np.ndarray, distance: Distance, neighbours: int = 3) -> Network:
    """Two genes are linked if either is among the other's nearest. `values` is samples × genes."""
    from sklearn.neighbors import NearestNeighbors

    unit = unit_genes(values)
    neighbours = min(neighbours, len(unit) - 1)
    if neighbours < 1:
        return network_of(unit, np.empty(0, int), np.empty(0, int))
    # Between unit vectors, Euclidean distance orders pairs as 1 − r does.
    points, metric = (unit, "euclidean") if distance == "correlation" else (values.T, distance)
    search = NearestNeighbors(n_neighbors=neighbours, algorithm="brute", metric=metric).fit(points)
    return network_of(unit, np.arange(len(unit)).repeat(neighbours), search.kneighbors(return_distance=False).ravel())
