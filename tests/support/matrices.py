"""A simulated expression study."""

import numpy as np
import pandas as pd


def write_matrix(path, classes=("normal", "tumour"), samples=40, genes=200, effect=2.0, seed=0):
    """Logged values with genes in rows. Each class after the first raises ten genes of its own by `effect`."""
    rng = np.random.default_rng(seed)
    kinds = np.arange(samples) % len(classes)
    values = np.random.default_rng(99).uniform(5, 11, genes) + rng.normal(0, 0.5, (samples, genes))
    values += effect * (np.arange(genes) // 10 + 1 == kinds[:, None])
    names = [f"s{number}" for number in range(samples)]
    pd.DataFrame(values.T.round(4), pd.Index([f"G{n}" for n in range(genes)], name="gene"), names).to_csv(
        path, sep="\t"
    )
    table = {
        "sample": names,
        "class": np.array(classes)[kinds],
        "patient": np.arange(samples) // 2,
        "batch": np.arange(samples) // 3 % 3,
    }
    pd.DataFrame(table).to_csv(path.with_suffix(".samples.csv"), index=False)
    return path, "--samples", path.with_suffix(".samples.csv")


def simulated_logs(samples=20, genes=600, changed=0, effect=2.0, level=8.0, seed=0):
    """Samples × genes. The second half of the samples are tumours, in which the first `changed` genes are higher."""
    rng = np.random.default_rng(seed)
    values = rng.normal(level, 2, genes) + rng.normal(0, 0.4, (samples, genes))
    return values + effect * np.outer(np.arange(samples) >= samples // 2, np.arange(genes) < changed)


def as_frames(values, classes=None, names=None, **columns):
    """The matrix, with genes in rows, and its sample table."""
    names = names or [f"S{number:02}" for number in range(len(values))]
    half = len(values) // 2
    classes = ["normal"] * half + ["tumour"] * (len(values) - half) if classes is None else classes
    matrix = pd.DataFrame(values.T, pd.Index([f"G{n}" for n in range(values.shape[1])], name="gene"), names)
    return matrix, pd.DataFrame({"sample": names, "class": classes, **columns})


def hits(differential):
    """The numbers of the genes that are called."""
    return {int(gene[1:]) for gene in differential.query("q_value <= 0.05")["gene"]}
