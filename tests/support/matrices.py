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
