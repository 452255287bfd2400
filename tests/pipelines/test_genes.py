import networkx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matrices import write_matrix
from numpy.testing import assert_allclose
from runs import record, table

PLANTED = {f"G{number}" for number in range(10)}


@pytest.fixture
def matrix(tmp_path):
    return write_matrix(tmp_path / "matrix.tsv")


def pairs(first, second):
    return set(map(frozenset, zip(first, second, strict=True)))


def test_the_store_keeps_the_raw_values_and_is_an_input(oncosift, matrix, out, tmp_path):
    said = oncosift("genes", "import", *matrix, "--out", out).stdout
    assert "40 samples × 200 genes, with 0 missing values. Scale: already logged" in said
    assert "normal 20, tumour 20" in said
    stored = xr.open_zarr(out / "results.zarr", group="expression")["expression"]
    assert stored.dims == ("sample", "gene")
    assert stored["label"].values.tolist() == ["normal", "tumour"] * 20
    assert_allclose(stored.T, pd.read_csv(matrix[0], sep="\t", index_col=0), rtol=1e-15)
    oncosift("genes", "select", *matrix, "--out", tmp_path / "file")
    oncosift("genes", "select", out / "results.zarr", "--out", out)
    assert table(out, "genes").equals(table(tmp_path / "file", "genes"))


@pytest.mark.parametrize("name", ["dream4_1.tsv", "dream4_2.tsv", "dream4_3.tsv", "ecoli.tsv.gz"])
def test_edges_equal_rs_c3net_for_any_blocks_and_workers(oncosift, data, tmp_path, name):
    folder = data / "expression/networks"
    expected = pd.read_csv(folder / f"{name.split('.')[0]}_c3net.tsv", sep="\t")
    options = [
        "--genes-in",
        "rows" if "ecoli" in name else "columns",
        "--correlation",
        "spearman",
        "--threshold",
        "mean",
    ]
    oncosift("genes", "network", folder / name, *options, "--out", tmp_path / "a", local=True)
    oncosift("genes", "network", folder / name, *options, "--out", tmp_path / "b", "--block-genes", 37)
    edges = table(tmp_path / "a", "edges")
    assert pairs(edges["gene_a"], edges["gene_b"]) == pairs(expected["a"], expected["b"])
    assert_allclose(np.sort(edges["mi"]), np.sort(expected["mi"]), atol=1e-3)
    assert edges.equals(table(tmp_path / "b", "edges"))


def test_graphml_holds_the_edges_with_names_as_text(oncosift, matrix, out):
    matrix[0].write_text(matrix[0].read_text().replace("G0\t", "<b>&\t").replace("G1\t", "=1+1\t"))
    oncosift("genes", "network", *matrix, "--out", out)
    graph, edges = networkx.read_graphml(out / "network.graphml"), table(out, "edges")
    assert {*graph} == PLANTED - {"G0", "G1"} | {"<b>&", "=1+1"}
    assert set(map(frozenset, graph.edges)) == pairs(*(edges[end].str.lstrip("'") for end in ("gene_a", "gene_b")))
    assert "'=1+1" in {*edges["gene_a"], *edges["gene_b"]}


@pytest.mark.parametrize("options", [(), ("--method", "anova"), ("--graph", "correlation", "--unsigned")])
def test_planted_genes_are_selected_and_stable(oncosift, matrix, out, options):
    oncosift("genes", "select", *matrix, "--count", 10, *options, "--out", out)
    genes = table(out, "genes")
    assert genes["rank"].tolist() == list(range(1, 11))
    assert len(PLANTED & {*genes["gene"]}) >= 8
    assert genes["frequency"].mean() > 0.75
    assert PLANTED & {*genes["neighbours"][0].split(";")}
    assert table(out, "spectrum")["multiplicity"].sum() == 200


@pytest.mark.parametrize("scale", ["log2", "linear", "counts"])
def test_fold_changes_are_log2_on_every_scale(oncosift, matrix, out, scale):
    values = pd.read_csv(matrix[0], sep="\t", index_col=0)
    depth = np.random.default_rng(0).uniform(1, 5, 40)
    {"log2": values, "linear": 2**values, "counts": (2**values * depth).round()}[scale].to_csv(matrix[0], sep="\t")
    said = oncosift(
        "genes",
        "compare",
        *matrix,
        "--reference",
        "Normal",
        "--covariates",
        "batch",
        "--patient",
        "patient",
        "--out",
        out,
    )
    assert "batch with 3 levels; pairing by patient" in said.stdout
    assert ("variance trend" in said.stdout) == (scale == "counts")
    found = table(out, "differential").head(10)
    assert {*found["gene"]} == PLANTED
    assert found["log2_fold_change"].mean() == pytest.approx(2, abs=0.15)
    assert found["q_value"].max() < 1e-6


def test_each_class_is_compared_unless_some_are_chosen(oncosift, tmp_path, out):
    matrix = write_matrix(tmp_path / "m.tsv", ("a", "b", "c"))
    oncosift("genes", "compare", *matrix, "--reference", "a", "--out", out)
    assert table(out, "differential")["class"].value_counts().to_dict() == {"b": 200, "c": 200}
    oncosift("genes", "compare", *matrix, "--reference", "a", "--classes", "a,C", "--out", out)
    assert {*table(out, "differential")["class"]} == {"c"}
    assert (table(out, "excluded")["reason"] == "not chosen").sum() == 13


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("compare", "--reference", "healthy"), "no class 'healthy'; the labels are normal 20, tumour 20"),
        (("compare", "--reference", "normal", "--covariates", "class"), "confounded"),
        (("compare", "--reference", "normal", "--covariates", "age"), "no column 'age'"),
        (("compare", "--reference", "normal", "--transform", "rank"), "fold changes cannot"),
        (("select", "--count", 201), "leaves 200"),
        (("select", "--classes", "normal"), "from 2 to 100 classes"),
        (("select", "--label", "none"), "no labels"),
        (("select", "--method", "anova", "--order", 3), "uses no graph"),
        (("network", "--threshold", "high"), "mean or significance"),
    ],
)
def test_what_cannot_be_done_is_refused(oncosift, matrix, out, arguments, message):
    assert message in oncosift("genes", *arguments, *matrix, "--out", out, code=2).stderr


@pytest.mark.parametrize(
    ("settings", "patients"),
    [
        (
            "matrix: {0}/GSE14520-GPL571_series_matrix.txt.gz, label: Tissue, patient: Individual, "
            "patient_pattern: '(.*)[AB]$', compare: {{reference: Liver Non-Tumor Tissue}}",
            "of whom 19 have several",
        ),
        (
            "matrix: {0}/miRNA_HiSeq_gene.gz, samples: {0}/KIRC_clinicalMatrix.gz, label: sample_type, "
            "patient: _PATIENT, compare: {{reference: Solid Tissue Normal}}",
            "within patients",
        ),
        ("matrix: {0}/../benchmarks/SRBCT.mat, label: first, compare: {{reference: 0}}", "3 against 0"),
    ],
)
def test_one_study_goes_from_a_real_file_to_edges_genes_and_tests(oncosift, data, tmp_path, out, settings, patients):
    own = settings.format(data / "expression/formats")
    (tmp_path / "study.yaml").write_text(f"genes: {{{own}, network: true, select: {{resamples: 2}}}}")
    assert patients in oncosift("run", tmp_path / "study.yaml", "--out", out, local=True).stdout
    assert len(table(out, "edges")) > 100
    assert len(table(out, "genes")) == 20
    assert (table(out, "differential")["q_value"] < 0.01).sum() > 100
    assert [stage["peak_worker_bytes"] for stage in record(out)["stages"]] == [None] * 4  # small jobs need no cluster
