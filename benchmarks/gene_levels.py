"""Whether intervals and q-values hold their level, on simulated data without any signal."""

from collections.abc import Callable

from timing import print_table

# isort: split
import numpy as np
import pandas as pd

from oncosift.pipelines import api

RUNS = 100
Simulation = Callable[[np.random.Generator], tuple[np.ndarray, int]]  # samples × genes, and how many are normal


def frames(values: np.ndarray, normals: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    names = [f"S{number}" for number in range(len(values))]
    classes = np.where(np.arange(len(values)) < normals, "normal", "tumour")
    return pd.DataFrame(values.T, columns=names).rename_axis("gene"), pd.DataFrame({"sample": names, "class": classes})


def logs(rng: np.random.Generator, samples: int, spread: float | np.ndarray = 0.4) -> np.ndarray:
    return rng.normal(8, 2, 1000) + spread * rng.normal(size=(samples, 1000))


def in_tumours(value: float, normals: int, tumours: int) -> np.ndarray:
    return np.repeat([1, value], [normals, tumours])[:, None]


NULLS: dict[str, Simulation] = {
    "estimated counts, tumours 3 times as deep": lambda rng: (
        rng.poisson(2 ** logs(rng, 20) * in_tumours(3, 10, 10)) * rng.choice([1, 0.97], (20, 1000)),
        10,
    ),
    "arrays, tumours 1.3 times as bright": lambda rng: (2 ** logs(rng, 20) * in_tumours(1.3, 10, 10), 10),
    "mass spectrometry, a fifth of the values 0": lambda rng: (
        2 ** (logs(rng, 8) + 17) * (rng.random((8, 1000)) > 0.4 * rng.random(1000)),
        4,
    ),
    "5 normals with 3 times the spread of 50 tumours": lambda rng: (logs(rng, 55, 1.2 * in_tumours(1 / 3, 5, 50)), 5),
}


def false_findings() -> None:
    rows = []
    for name, simulate in NULLS.items():
        with_a_hit = 0
        for seed in range(RUNS):
            matrix, samples = frames(*simulate(np.random.default_rng(seed)))
            table = api.genes.compare(matrix, "normal", samples=samples).tables["differential"]
            with_a_hit += (table["q_value"] <= 0.05).any()
        rows.append((name, with_a_hit))
    print_table(f"Runs of {RUNS} with any gene at q ≤ 0.05", ("1,000 genes", "runs"), rows)


def intervals() -> None:
    rows = []
    for size in (20, 40, 100):
        misses = 0
        for seed in range(RUNS):
            matrix, samples = frames(logs(np.random.default_rng(seed), size)[:, :300], size // 2)
            row = api.genes.evaluate(matrix, samples=samples, seed=seed).tables["accuracy"].iloc[0]
            misses += not row["accuracy_low"] <= 0.5 <= row["accuracy_high"]
        rows.append((size, misses))
    print_table(f"Runs of {RUNS} whose 95% interval misses chance", ("samples", "runs"), rows)


if __name__ == "__main__":
    false_findings()
    intervals()
