"""Simulated stained tissue, for the demo and the tests. It is a cartoon, not a model of real slides."""

from collections.abc import Iterable

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter

from oncosift.ops.imaging.stains import DEFAULT_BASIS

LOCATIONS = (
    "cytoplasm",
    "endoplasmic reticulum",
    "golgi apparatus",
    "lysosome",
    "mitochondria",
    "nucleus",
    "vesicles",
)
_GLASS = 12  # darkness of an empty slide
_CELL_SPACING = 27


class _Cells:
    """Cells on a jittered grid. Each pixel knows where it lies in its own cell."""

    def __init__(self, rng: np.random.Generator, size: int, cancer: bool) -> None:
        self.rng, self.shape = rng, (size, size)
        grid = np.mgrid[4:size:_CELL_SPACING, 4:size:_CELL_SPACING].reshape(2, -1)
        centres = np.clip(grid + rng.normal(0, 3.0 if cancer else 2.5, grid.shape), 0, size - 1).astype(int)
        empty = np.ones(self.shape, bool)
        empty[*centres[:, rng.random(centres.shape[1]) < 0.85]] = False
        distance, nearest = distance_transform_edt(empty, return_indices=True)
        self.offsets = np.indices(self.shape) - nearest
        self.facing = rng.uniform(0, 2 * np.pi, self.shape)[*nearest]
        self.radius = distance + 0.5 * self.noise(3)
        self.nuclear_radius = rng.uniform(4.8, 5.4) + (0.25 if cancer else 0)
        self.nucleus = np.clip(self.nuclear_radius - self.radius, 0, 1)
        self.cytoplasm = np.clip(13 - self.radius, 0, 1) * (1 - self.nucleus)

    def noise(self, grain: float) -> np.ndarray:
        field = gaussian_filter(self.rng.standard_normal(self.shape, np.float32), grain)
        return field / field.std()

    def spots(self, density: float, width: float) -> np.ndarray:
        seeds = self.rng.random(self.shape) < density * self.cytoplasm
        return np.minimum(gaussian_filter(seeds * (3 * np.pi * width**2), width), 1) * (1 - self.nucleus)

    def pattern(self, location: str) -> np.ndarray:
        match location:
            case "nucleus":
                return self.nucleus * (0.85 + 0.08 * self.noise(1))
            case "cytoplasm":
                return self.cytoplasm * (0.5 + 0.03 * self.noise(3))
            case "endoplasmic reticulum":
                return self.cytoplasm * np.exp(-4 * self.noise(1.6) ** 2) * np.clip(1.6 - self.radius / 10, 0, 1)
            case "golgi apparatus":
                beside = (self.nuclear_radius + 2.5) * np.array([np.sin(self.facing), np.cos(self.facing)])
                return 1.2 * np.exp(-((self.offsets - beside) ** 2).sum(axis=0) / 14) * (1 - self.nucleus)
            case "mitochondria":
                return self.cytoplasm * np.clip(self.noise(0.9), 0, 1) * 0.9
            case "lysosome":
                return self.spots(0.007, 1.3)
            case "vesicles":
                return self.spots(0.035, 0.5)
        raise ValueError(f"no pattern for {location!r}")


def simulate_tissue(
    locations: Iterable[str], rng: np.random.Generator, size: int = 192, cancer: bool = False
) -> np.ndarray:
    """An 8-bit RGB image of cells whose protein lies in `locations`; with none, only the counterstain."""
    cells = _Cells(rng, size, cancer)
    dna = rng.uniform(1.3, 1.6) * cells.nucleus * (1 + 0.08 * cells.noise(1)) + 0.25 * cells.cytoplasm
    patterns = [cells.pattern(location) for location in locations]
    protein = rng.uniform(2.0, 2.6) * np.minimum(sum(patterns, np.zeros(cells.shape)), 1.1)
    # DAB settles on top of the counterstain and hides much of it.
    stains = np.stack([dna * np.exp(-0.6 * protein), protein], axis=-1)
    darkness = _GLASS + stains @ DEFAULT_BASIS + rng.standard_normal((size, size, 1), np.float32)
    return np.clip(255.5 - darkness, 0, 255).astype(np.uint8)
