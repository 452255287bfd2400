"""The network, import and selection beside their peers. All but the whole commands run on one core."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import oncosift, print_table, seconds

# isort: split
import numpy as np
import pandas as pd
import pyarrow
from gene_sets import benchmark_set
from mrmr import mrmr_classif

from oncosift.ops.expression.preparation import Recipe, fit_preparation
from oncosift.ops.network.c3net import c3net, unit_genes
from oncosift.ops.selection.estimators import GraphFilterSelector
from oncosift.storage.matrices.expression import MatrixSource, read_expression
from oncosift.storage.stores.store import Store

HEADER = ("work", "oncosift", "peer", "its seconds", "ratio")


def compared(work: str, own: float, peer: str, theirs: float) -> tuple[object, ...]:
    return work, own, peer, theirs, theirs / own


def dense(values: np.ndarray) -> np.ndarray:
    information = -0.5 * np.log(1 - np.minimum(np.corrcoef(values.T) ** 2, 0.999999))
    np.fill_diagonal(information, 0)
    return information.argmax(axis=1)


def half_product(unit: np.ndarray, tile: int) -> None:
    buffer = np.empty(tile * tile, np.float32)
    for top in range(0, len(unit), tile):
        for left in range(top, len(unit), tile):
            first, second = unit[top : top + tile], unit[left : left + tile]
            np.matmul(first, second.T, out=buffer[: len(first) * len(second)].reshape(len(first), -1))


def network() -> list[tuple[object, ...]]:
    values = np.random.default_rng(0).normal(size=(200, 20_000))
    own, unit = seconds(lambda: c3net(unit_genes(values)), 3), unit_genes(values).astype(np.float32)
    bare = min(seconds(lambda tile=tile: half_product(unit, tile), 3) for tile in (512, 1024, 2048))
    return [
        compared("C3NET, 20,000 × 200", own, "dense NumPy", seconds(lambda: dense(values))),
        compared("C3NET, 20,000 × 200", own, "the bare float32 half product", bare),
    ]


def selection() -> list[tuple[object, ...]]:
    rows = []
    for name in ("SRBCT", "DLBCL", "11_Tumors"):
        raw, classes = benchmark_set(name)
        values = fit_preparation(raw, Recipe())[1]
        own = seconds(lambda values=values, classes=classes: GraphFilterSelector().fit(values, classes), 3)
        frame, series = pd.DataFrame(values), pd.Series(classes)
        peer = seconds(
            lambda frame=frame, series=series: mrmr_classif(frame, series, 20, n_jobs=1, show_progress=False)
        )
        rows.append(compared(f"20 genes of {name}", own, "mrmr-selection", peer))
    return rows


def write_matrix(path: Path, genes: int, samples: int) -> None:
    values = np.random.default_rng(0).normal(8, 2, (genes, samples)).round(4)
    table = pyarrow.table({"gene": [f"G{n}" for n in range(genes)], **{f"s{n}": own for n, own in enumerate(values.T)}})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(delimiter="\t"))


def importing(folder: Path) -> list[tuple[object, ...]]:
    path = folder / "matrix.tsv"
    write_matrix(path, 20_000, 1000)
    store = Store.create(folder / "results.zarr", "results")
    own = seconds(lambda: read_expression(MatrixSource(path)).write(store), 3)
    peer = seconds(lambda: pd.read_csv(path, sep="\t", index_col=0), 3)
    script = [sys.executable, "-c", f"import pandas; pandas.read_csv({str(path)!r}, sep='\\t', index_col=0)"]
    whole = min(oncosift("genes", "import", path, "--out", folder / f"run{n}") for n in range(3))
    return [
        compared("a 20,000 × 1,000 TSV into Zarr", own, "pandas.read_csv", peer),
        compared(
            "the same as a whole process",
            whole,
            "Python and pandas",
            seconds(lambda: subprocess.run(script, check=True), 3),
        ),
    ]


def large_network(folder: Path) -> None:
    write_matrix(folder / "large.tsv", 60_000, 1000)
    took = oncosift("genes", "network", folder / "large.tsv", "--out", folder / "large")
    stages = json.loads((folder / "large/run.json").read_text())["stages"]
    row = took, stages[-1]["peak_worker_bytes"] // 10**6, max(stage["peak_client_bytes"] for stage in stages) // 10**6
    print_table("`genes network` on 60,000 × 1,000", ("seconds", "peak MB a worker", "peak MB of the client"), [row])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table("Seconds", HEADER, [*network(), *selection(), *importing(Path(scratch))])
        large_network(Path(scratch))
