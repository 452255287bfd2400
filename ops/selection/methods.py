"""The ways to select genes: on a filtered gene network, and the baselines that use none."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from oncosift.ops.network import spectral
from oncosift.ops.network.c3net import Correlation, Network, Threshold, c3net, unit_genes
from oncosift.ops.network.neighbours import Distance, neighbour_network
from oncosift.ops.selection.ranking import mrmr_genes, top_genes
from oncosift.ops.selection.scores import f_scores, pair_separations

# Raise this whenever the same values and settings would give other genes.
SELECTION_VERSION = 1
Picking = Literal["top", "mrmr", "pairs"]


@dataclass(frozen=True)
class GraphFilter:
    graph: Literal["c3net"] | Distance = "c3net"
    correlation: Correlation = "pearson"
    threshold: Threshold = "significance"
    neighbours: int = 3
    signed: bool = True
    response: spectral.Response = "low-pass"
    order: int = 5

    def network(self, values: np.ndarray, unit: np.ndarray) -> Network:
        if self.graph != "c3net":
            return neighbour_network(values, self.graph, self.neighbours)
        return c3net(unit if self.correlation == "pearson" else unit_genes(values, self.correlation), self.threshold)

    @property
    def coefficients(self) -> np.ndarray:
        return spectral.filter_coefficients(self.response, self.order)

    def apply(self, network: Network, signals: np.ndarray) -> np.ndarray:
        graph = spectral.laplacian(spectral.adjacency(network, self.signed))
        return spectral.apply_filter(graph, self.coefficients, signals)


@dataclass(frozen=True)
class Method:
    graph_filter: GraphFilter | None
    picking: Picking


METHODS = {
    "graph": Method(GraphFilter(), "pairs"),
    "paper": Method(GraphFilter(threshold=0.7, signed=False, response="high-pass"), "top"),
    "pairs": Method(None, "pairs"),
    "mrmr": Method(None, "mrmr"),
    "anova": Method(None, "top"),
}


@dataclass(frozen=True)
class Selection:
    genes: np.ndarray  # best first
    scores: np.ndarray  # of every gene
    network: Network | None


def select_genes(values: np.ndarray, classes: np.ndarray, count: int, method: Method) -> Selection:
    """`values` is samples × genes. Genes are standardised first, so that neighbours weigh alike."""
    if count > values.shape[1]:
        raise ValueError(f"{count} genes were asked for, but there are only n_features={values.shape[1]}")
    unit, network = unit_genes(values), None
    signals = unit
    if method.graph_filter is not None:
        network = method.graph_filter.network(values, unit)
        signals = method.graph_filter.apply(network, unit)
    # A filter can cancel a gene against its copy, and the rounding that is left must not be scored.
    signals[(np.einsum("ij,ij->i", signals, signals) < 1e-16) | ~unit.any(axis=1)] = 0
    scores = f_scores(signals, classes)
    if method.picking == "top" or not np.ptp(classes):
        genes = top_genes(scores, count)
    elif method.picking == "mrmr":
        genes = mrmr_genes(unit, scores, count)
    else:
        separations, weights = pair_separations(signals, classes)
        genes = mrmr_genes(unit, separations, count, weights)
    return Selection(genes, scores, network)


def resample(classes: np.ndarray, patients: np.ndarray, rng: np.random.Generator, share: float = 0.8) -> np.ndarray:
    """Most of each class's patients, with all their samples. A patient counts under the first of their classes."""
    distinct, first = np.unique(patients, return_index=True)
    by_class = (rng.permutation(distinct[classes[first] == own]) for own in np.unique(classes[first]))
    kept = np.concatenate([own[: max(round(share * len(own)), 2)] for own in by_class])
    return np.flatnonzero(np.isin(patients, kept))
