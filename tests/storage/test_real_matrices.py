import gzip
import re
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from oncosift.ops.expression.scales import recognise
from oncosift.storage.errors import InputError
from oncosift.storage.matrices.expression import MatrixSource, read_expression

FIRST = {"label": "first"}
# file: options, samples × genes, class sizes, scale
READINGS = {
    "benchmarks/SRBCT.mat": (FIRST, (83, 2308), [29, 25, 18, 11], "linear"),
    "benchmarks/Leukemia1.mat": (FIRST, (72, 5327), [38, 25, 9], "linear"),
    "benchmarks/DLBCL.mat": (FIRST, (77, 5469), [58, 19], "linear"),
    "benchmarks/Brain_Tumor1.mat": (FIRST, (90, 5920), [60, 10, 10, 6, 4], "linear"),
    "benchmarks/Leukemia2.mat": ({"label": "last"}, (72, 11225), [28, 24, 20], "linear"),
    "benchmarks/11Tumor.mat": ({}, (174, 12533), [27, 26, 26, 23, 14, 14, 12, 11, 8, 7, 6], "linear"),
    "benchmarks/Prostate_Tumor.csv": ({}, (102, 10509), [52, 50], "linear"),
    "benchmarks/gastricGSE2685.tab": (FIRST, (30, 4522), [17, 8, 5], "linear"),
    "benchmarks/08_braintumor.tab": ({}, (40, 7129), [10, 10, 10, 6, 4], "linear"),
    "formats/all_aml_train.gct": ({"samples": "all_aml_train.cls"}, (38, 7129), [27, 11], "linear"),
    "formats/all_aml_test.gct": ({"samples": "all_aml_test.cls"}, (35, 7129), [21, 14], "linear"),
    "formats/all_aml_train.res": ({"samples": "all_aml_train.cls"}, (38, 7129), [27, 11], "linear"),
    "formats/test_l1000.gct": ({}, (377, 978), [], "log2"),
    "formats/GSE14520-GPL571_series_matrix.txt.gz": ({"label": "Tissue"}, (43, 22268), [22, 19, 1, 1], "log2"),
    "formats/miRNA_HiSeq_gene.gz": (
        {"samples": "KIRC_clinicalMatrix.gz", "label": "sample_type"},
        (311, 2048),
        [240, 70, 1],
        "log2",
    ),
    "formats/brca_male.csv": ({}, (13, 60483), [], "counts"),
    "formats/featureCounts.txt": ({}, (6, 1378), [], "counts"),
    "formats/CNS.txt": ({"label": "header"}, (60, 7129), [39, 21], "linear"),
    "formats/exprsData.txt": ({"samples": "pData.txt", "label": "type"}, (26, 500), [15, 11], "linear"),
    "formats/ColonX.csv": ({"samples": "ColonY.csv"}, (62, 2000), [40, 22], "linear"),
    "formats/Lymphoma.arff": ({}, (66, 4026), [46, 11, 9], "log-ratio"),
    "formats/Lymphoma.xlsx": ({}, (66, 4026), [46, 11, 9], "log-ratio"),
    "formats/10x_pbmc68k_reduced.h5ad": (
        {"label": "bulk_labels"},
        (700, 765),
        [240, 129, 95, 68, 54, 43, 31, 19, 13, 8],
        "log2",
    ),
    **{f"networks/dream4_{n}.tsv": ({"genes_in": "columns"}, (100, 100), [], "proportion") for n in (1, 2, 3)},
    "networks/ecoli.tsv.gz": ({"genes_in": "rows"}, (800, 400), [], "proportion"),
}
TEXT_FILES = [name for name in READINGS if not name.endswith((".mat", ".xlsx", ".h5ad"))]


def read(data, name, path=None):
    options = dict(READINGS[name][0])
    if "samples" in options:
        options["samples"] = data / "expression/formats" / options["samples"]
    return read_expression(MatrixSource(path or data / "expression" / name, **options)).dataset


@pytest.mark.parametrize("name", READINGS)
def test_every_file_reads_as_described(data, name):
    dataset, (_, shape, sizes, scale) = read(data, name), READINGS[name]
    assert dataset["expression"].shape == shape
    assert sorted(Counter(filter(None, dataset["label"].values)).values(), reverse=True) == sizes
    assert recognise(dataset["expression"].values).scale == scale


def european(text, separator):
    if separator == "\t":
        text = re.sub(r'(?<![^\t\n])([^\t\n"]*;[^\t\n"]*)', r'"\1"', text)
    return (
        re.sub(rf"(?<![^{separator}\n])(-?\d+)\.(\d+(?:[eE][-+]?\d+)?)(?![^{separator}\n])", "\\1\0\\2", text)
        .replace(separator, ";")
        .replace("\0", ",")
    )


@pytest.mark.parametrize("name", TEXT_FILES)
def test_saved_again_it_reads_the_same(data, tmp_path, name):
    path = data / "expression" / name
    with (gzip.open if name.endswith(".gz") else open)(path, "rt") as file:
        text = file.read()
    forms = [f"Expression data, 2024\n\n{text}".replace("\n", "\r\n\r\n").encode("utf-16")]
    if not name.endswith(".arff"):
        forms.append(european(text, "," if name.endswith(".csv") else "\t").encode("utf-8-sig"))
    clean = read(data, name)
    for content in forms:
        (tmp_path / "saved.txt").write_bytes(content)
        saved = read(data, name, tmp_path / "saved.txt")
        assert_array_equal(saved["expression"], clean["expression"])
        assert_array_equal(saved["label"], clean["label"])


@pytest.mark.parametrize("pair", [("all_aml_train.gct", "all_aml_train.res"), ("Lymphoma.arff", "Lymphoma.xlsx")])
def test_two_formats_of_one_matrix_agree(data, pair):
    first, second = (read(data, f"formats/{name}") for name in pair)
    for variable in ("expression", "label", "gene", "sample"):
        assert_array_equal(first[variable], second[variable])
    assert np.isnan(first["expression"].values).sum() in (0, 12_269)


def test_a_series_without_a_table_is_refused(data):
    with pytest.raises(InputError, match=r"no rows.*supplementary"):
        read_expression(MatrixSource(data / "expression/formats/GSE99709_series_matrix.txt.gz"))
