import gzip

import anndata
import hdf5storage
import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from scipy import sparse

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.expression import MatrixSource, read_expression

TABLE = "gene,A,B,C,T\nMAX,1.5,2,3,4\nlab,5,NA,7,8.25\ng3,9,10,11,-12\n"
VALUES = np.array([[1.5, 2, 3, 4], [5, np.nan, 7, 8.25], [9, 10, 11, -12]]).T
SAMPLES = "id,class,age\nT,b,4\nC,B,3\nB,a,2\nA,a,1\nZ,c,9\n"


@pytest.fixture
def read(tmp_path):
    def run(content, samples=None, name="matrix.csv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        if samples is not None:
            options["samples"] = tmp_path / "samples.txt"
            options["samples"].write_text(samples)
        return read_expression(MatrixSource(tmp_path / name, **options))

    return run


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        (TABLE, []),
        (TABLE.replace(",", " "), []),
        (TABLE.replace(",", " , "), []),
        (TABLE.replace("gene,", ""), []),
        (TABLE.replace("\n", ",\n"), []),
        (TABLE.replace(",", ";").replace(".", ",").replace("-", "−"), []),
        ("My data,,,,\n,,,,\n" + TABLE, []),
        ("About,Normal,,Tumour,\n" + TABLE, []),
        (TABLE.replace("T\n", "T\n-,-,-,-,-\n"), []),
        ("A,B,gene,C,T\n1.5,2,MAX,3,4\n5,NA,lab,7,8.25\n9,10,g3,11,-12\n", []),
        (
            TABLE.replace("T\n", 'T,"a\nnote"\n').replace("4\n", '4,"two\nlines"\n').replace("25\n", "25,x\n")[:-1]
            + ",y",
            ["a note"],
        ),
        (TABLE + "Source: the lab\n", ["Source: the lab"]),
        (TABLE + "Total,1,2,3,4\n__no_feature,1,1,1,1\n", ["Total", "__no_feature"]),
        (TABLE.replace("T\n", "T\nunit,au,au,au,au\n"), ["unit"]),
        (
            "gene,Length,A,B,note,C,T,p value\nMAX,9,1.5,2,x,3,4,.1\nlab,9,5,,,7,8.25,.2\ng3,9,9,10,y,11,-12,.3\n",
            ["Length", "note", "p value"],
        ),
        ("sample,MAX,lab,age,g3\nA,1.5,5,40,9\nB,2,,41,10\nC,3,7,42,11\nT,4,8.25,43,-12\n", ["age"]),
    ],
)
def test_only_measurements_become_genes_and_samples(read, text, skipped):
    found = read(text, SAMPLES.replace("age", "size"))
    assert_array_equal(found.dataset["expression"], VALUES)
    assert found.dataset["gene"].values.tolist() == ["MAX", "lab", "g3"]
    assert [label.lower() for label in found.dataset["label"].values] == [*"aabb"]
    assert len({*found.dataset["label"].values}) == 2
    assert [item[0] for item in found.skipped] == skipped


@pytest.mark.parametrize(
    ("text", "samples", "message"),
    [
        (TABLE.replace("10", "oops"), None, "row 4, column 'B': 'oops' is not a number"),
        (TABLE.replace("10", "Inf"), None, "row 4, column 'B'"),
        (TABLE.replace("10", '"1,234"'), None, "comma in '1,234' is unclear"),
        (TABLE[:-8], None, "row 4 has 3 cells.*cut short"),
        (TABLE.replace("gene", "id"), None, "orientation is unclear"),
        (TABLE.replace("gene", "sample"), None, "orientation is unclear"),
        (TABLE, "id,class\nA,p\nx,p\ny,q\n", "no row for 3 of the matrix's 4 samples.*'B'"),
        (TABLE, "id,class\nw,p\nx,p\ny,q\nz,q\n", "no row for 4"),
        (TABLE, SAMPLES + "A,b,1\n", "differing rows"),
        (TABLE, "3 2 1\n# a b\n0 0 1\n", "describes 3 samples"),
        ("#1.2\n4\t4\nName\tDescription\tA\tB\tC\tD\ng\tx\t1\t2\t3\t4\n", None, "declares 4 genes.*truncated"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n1,2\n3,x\n", None, "row 6.*'x'"),
        ("gene;A;B\nf;231;402\ng;118;7\ng;640;9\nh;1.234;980\n", None, "row 5, column 'A'.*'1.234' seems to group"),
        ("gene,A,B\ng,1,2\nh,３,4\ni,5,6\nj,7,8\n", None, "row 3, column 'A': '３' is not a number"),
        ("", None, "no table"),
        ("gene,A,B\n", None, "no (table|rows)"),
    ],
)
def test_bad_input_names_its_cause(read, text, samples, message):
    with pytest.raises(InputError, match=message):
        read(text, samples)


@pytest.mark.parametrize("name", ["m.csv.gz", "m.mat", "m.h5ad", "m.xlsx"])
def test_a_truncated_file_is_refused(read, name):
    with pytest.raises(InputError, match=r"truncated|not a readable"):
        read(gzip.compress(TABLE.encode())[:-12], name=name)


@pytest.mark.parametrize(
    "samples",
    [
        "4 2 1\n# a b\n0 0 1 1\n",
        "4 2 1\n#a b\na a b b\n",
        "a\na\nb\nb\n",
        "Who,What\nsample,class\nA,a\nB,a\nC,b\nT,b\n",
        "A\ta\nB\ta\nT\tb\nC\tb\n",
        "class\nA a\nB a\nC b\nT b\n",
        "Samples of 2024;\n\nclass;name\na;a\na;b\nb;c\nb;t\n",
    ],
)
def test_forms_of_the_sample_table(read, samples):
    assert read(TABLE, samples).dataset["label"].values.tolist() == [*"aabb"]


@pytest.mark.parametrize("heads", ["ALL,all,AML,AML", "ALL.1,ALL.2,AML.1,AML.2"])
def test_heads_as_classes(read, heads):
    assert (
        read(TABLE.replace("A,B,C,T", heads), label="header").dataset["label"].values.tolist()
        == ["ALL"] * 2 + ["AML"] * 2
    )


def test_class_codes_do_not_pass_for_a_gene(read):
    text = pd.DataFrame(np.c_[np.arange(12) % 2, np.random.default_rng(0).normal(size=(12, 11))]).to_csv(
        header=False, index=False
    )
    with pytest.raises(InputError, match="--label first"):
        read(text, genes_in="columns")
    assert read(text, label="first").dataset["label"].values.tolist() == [*"01" * 6]
    assert read(text, genes_in="columns", label="none").dataset.sizes["gene"] == 12


def test_names_stay_as_typed_and_repeats_are_told_apart(read):
    dataset = read(
        "gene,TCGA-01-A,TCGA-01-B,TCGA-02-A\n007,1,2,3\n007,4,5,6\n1e3,7,8,9\n",
        patient="sample",
        patient_pattern=r"-(\d+)",
    ).dataset
    assert dataset["gene"].values.tolist() == ["007", "007#2", "1e3"]
    assert dataset["symbol"].values.tolist() == ["007", "007", "1e3"]
    assert dataset["patient"].values.tolist() == ["01", "01", "02"]


@pytest.mark.parametrize(
    "table", ["MAX\tX1\nlab\t1-Mar\ng3\t\n", "#ID = the probe\nID\tTitle\tGene Symbol\nmax\ta b\tX1\nlab\tc\t---\n"]
)
def test_probes_get_their_symbols(read, tmp_path, table):
    (tmp_path / "probes.txt").write_text(table)
    assert read(TABLE, symbols=tmp_path / "probes.txt").dataset["symbol"].values.tolist() == ["X1", "lab", "g3"]


@pytest.mark.parametrize("save", [scipy.io.savemat, hdf5storage.savemat])
@pytest.mark.parametrize("transposed", [False, True])
def test_matlab_old_and_new(read, tmp_path, save, transposed):
    variables = {
        "X": VALUES.T if transposed else VALUES,
        "Y": np.array([[1.0], [1], [2], [2]]),
        "genes": np.array(["p", "q", "r"], object),
    }
    save(str(tmp_path / "m.mat"), variables)
    dataset = read(None, name="m.mat").dataset
    assert_array_equal(dataset["expression"], VALUES)
    assert dataset["label"].values.tolist() == [*"1122"]
    assert dataset["gene"].values.tolist() == [*"pqr"]


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad_dense_and_sparse(read, tmp_path, kind):
    with pd.option_context("future.infer_string", False):
        data = anndata.AnnData(
            kind(VALUES), pd.DataFrame({"class": [*"aabb"]}, [*"ABCT"]), layers={"twice": kind(2 * VALUES)}
        )
        data.write_h5ad(tmp_path / "m.h5ad")
    dataset = read(None, name="m.h5ad").dataset
    assert_array_equal(dataset["expression"], VALUES)
    assert dataset["label"].values.tolist() == [*"aabb"]
    assert_array_equal(read(None, name="m.h5ad", layer="twice").dataset["expression"], 2 * VALUES)
