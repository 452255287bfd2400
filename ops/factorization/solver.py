"""One solver for the NMF family: X ≈ WᵀH, with X samples × genes and each row of H of unit length.

Every step minimises the objective, or a bound that touches it, for one row of a factor, so the
objective never rises. Extrapolated steps are kept only if they lower it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

_COORDINATE_SWEEPS = 3  # they are cheap beside the two products with X
_WINDOW = 10  # iterations over which progress is judged
_SMOOTHING = 1e-6  # of the data's length; it keeps the nuclear norm differentiable at low rank


@dataclass(frozen=True)
class Penalties:
    graph: sparse.csr_array | None = None  # β times the samples' adjacency
    nuclear: float = 0.0  # α
    coordinate_l1: float = 0.0
    metagene_l1: float = 0.0


@dataclass(frozen=True)
class Factors:
    coordinates: np.ndarray  # W: (metagene, sample)
    metagenes: np.ndarray  # H: (metagene, gene)


class Problem:
    def __init__(self, values: np.ndarray, penalties: Penalties) -> None:
        self.values, self.penalties = values, penalties
        self.total = float(np.einsum("ij,ij->", values, values))
        self.degrees = np.zeros(len(values)) if penalties.graph is None else penalties.graph.sum(axis=1)

    def solve(self, start: Factors, tolerance: float, max_iterations: int) -> tuple[Factors, list[float], bool]:
        """The factors, the objective at each iteration, and whether its mean relative fall got under `tolerance`."""
        previous, (current, objective) = start, self._iterate(start)
        history, momentum = [objective], 0.5
        while len(history) < max_iterations:
            candidate, objective = self._iterate(_extrapolated(current, previous, momentum))
            if objective <= history[-1]:
                previous, current, momentum = current, candidate, min(momentum * 1.08, 0.97)
            else:
                previous, objective, momentum = current, history[-1], momentum / 1.3
            history.append(objective)
            if len(history) > _WINDOW and history[-1 - _WINDOW] - objective <= _WINDOW * tolerance * max(
                objective, 1e-6 * self.total
            ):
                return current, history, True
        return current, history, False

    def _iterate(self, factors: Factors) -> tuple[Factors, float]:
        coordinates, metagenes = factors.coordinates.copy(), factors.metagenes.copy()
        self._update_metagenes(metagenes, coordinates)
        products, gram = metagenes @ self.values.T, metagenes @ metagenes.T
        self._update_coordinates(coordinates, products, gram)
        return Factors(coordinates, metagenes), self._objective(coordinates, products, gram)

    def _update_metagenes(self, metagenes: np.ndarray, coordinates: np.ndarray) -> None:
        """On the unit sphere the objective is linear in a row, so its best value is a normalised positive part."""
        gains = coordinates @ self.values
        coupling = coordinates @ coordinates.T + self.penalties.metagene_l1
        np.fill_diagonal(coupling, 0)
        for k, gain in enumerate(gains):
            gain -= coupling[k] @ metagenes
            if gain.max() > 0:
                metagenes[k] = np.maximum(gain, 0, out=gain) / np.sqrt(gain @ gain)
            elif gain.any():
                metagenes[k] = np.arange(len(gain)) == gain.argmax()

    def _update_coordinates(self, coordinates: np.ndarray, products: np.ndarray, gram: np.ndarray) -> None:
        graph, coupling = self.penalties.graph, gram + self.penalties.coordinate_l1
        if self.penalties.nuclear:
            # ‖W‖* ≤ (tr WᵀS⁻¹W + tr S) / 2, with equality at S = √(WWᵀ): a quadratic like the rest.
            singular, vectors = self._singular(coordinates)
            coupling = coupling + (vectors * (self.penalties.nuclear / 2 / singular)) @ vectors.T
        for _ in range(_COORDINATE_SWEEPS):
            # Twice the degrees bound the Laplacian, which lets all samples move at once.
            targets = products if graph is None else products - self.degrees * coordinates + (graph @ coordinates.T).T
            for k, row in enumerate(coordinates):
                row += (targets[k] - coupling[k] @ coordinates) / (coupling[k, k] + 2 * self.degrees)
                np.maximum(row, 0, out=row)

    def _singular(self, coordinates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares, vectors = np.linalg.eigh(coordinates @ coordinates.T)
        return np.sqrt(np.maximum(squares, 0) + _SMOOTHING**2 * self.total), vectors

    def _objective(self, coordinates: np.ndarray, products: np.ndarray, gram: np.ndarray) -> float:
        penalties, overlap = self.penalties, coordinates @ coordinates.T
        objective = self.total - 2 * np.vdot(products, coordinates) + np.vdot(gram, overlap)
        objective += penalties.coordinate_l1 * overlap.sum() + penalties.metagene_l1 * gram.sum()
        if penalties.graph is not None:
            objective += np.vdot(coordinates, self.degrees * coordinates - (penalties.graph @ coordinates.T).T)
        if penalties.nuclear:
            objective += penalties.nuclear * self._singular(coordinates)[0].sum()
        return float(objective)


def normalised(coordinates: np.ndarray, metagenes: np.ndarray) -> Factors:
    """The same product with metagenes of unit length. Without that, rescaling would dodge the penalties."""
    lengths = np.sqrt(np.einsum("ij,ij->i", metagenes, metagenes))[:, None]
    metagenes[lengths[:, 0] == 0] = metagenes.shape[1] ** -0.5
    return Factors(coordinates * lengths, metagenes / np.where(lengths > 0, lengths, 1))


def _extrapolated(current: Factors, previous: Factors, momentum: float) -> Factors:
    if current is previous:
        return current
    pairs = zip(vars(current).values(), vars(previous).values(), strict=True)
    return normalised(*(np.maximum(now + momentum * (now - before), 0) for now, before in pairs))
