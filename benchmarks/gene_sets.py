"""The benchmark sets of expression data."""

from functools import cache

from timing import data_folder

# isort: split
import numpy as np

from oncosift.storage.matrices.expression import MatrixSource, read_expression

FILES = {
    "SRBCT": ("SRBCT.mat", "first"),
    "Leukemia1": ("Leukemia1.mat", "first"),
    "Leukemia2": ("Leukemia2.mat", "last"),
    "DLBCL": ("DLBCL.mat", "first"),
    "Prostate": ("Prostate_Tumor.csv", "class"),
    "11_Tumors": ("11Tumor.mat", "lab"),
    "Brain_Tumor1": ("Brain_Tumor1.mat", "first"),
    "gastric": ("gastricGSE2685.tab", "first"),
    "brain": ("08_braintumor.tab", "class"),
}


def source(name: str) -> MatrixSource:
    file, label = FILES[name]
    return MatrixSource(data_folder() / "expression/benchmarks" / file, label=label)


@cache
def benchmark_set(name: str) -> tuple[np.ndarray, np.ndarray]:
    dataset = read_expression(source(name)).dataset
    return dataset["expression"].to_numpy(), np.unique(dataset["label"], return_inverse=True)[1]
