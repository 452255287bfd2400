"""From scores to an ordered choice of genes."""

import numpy as np

_LEAST_REDUNDANCY = 1e-3


def _settled(scores: np.ndarray) -> np.ndarray:
    """Without their last bits, so that equal genes tie on any CPU and the lower index wins."""
    return scores.astype(np.float32)


def top_genes(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-_settled(scores), kind="stable")[:count]


def mrmr_genes(unit: np.ndarray, relevance: np.ndarray, count: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Greedily, by relevance over mean |r| with the genes chosen so far (Ding and Peng's FCQ).

    With `weights`, relevance is (gene, pair of classes), and a pair counts for less as the chosen
    genes separate it. Otherwise one easy class takes all the genes. A correlation then also counts
    as no less than its own noise, or a useless gene would win by being uncorrelated by chance.
    """
    least_redundancy = _LEAST_REDUNDANCY if weights is None else unit.shape[1] ** -0.5
    relevance, weights = (relevance[:, None], np.ones(1)) if weights is None else (relevance, weights)
    chosen: list[int] = []
    redundancy, separated = np.zeros(len(unit)), np.zeros(len(weights))
    for _ in range(count):
        demand = weights / (1 + separated) ** 2
        gains = relevance @ (demand / demand.sum()) / (redundancy if chosen else 1)
        gains[chosen] = -1
        chosen.append(int(_settled(gains).argmax()))
        separated += relevance[chosen[-1]]
        redundancy += np.maximum(np.abs(unit @ unit[chosen[-1]]), least_redundancy)
    return np.array(chosen, np.int64)
