import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from matrices import write_matrix
from runs import table, write_sheet

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
CLASSES = ("a", "b", "c")


@pytest.fixture
def matrix(tmp_path):
    return write_matrix(tmp_path / "train.tsv", CLASSES, 45)


@pytest.fixture
def cohort(tmp_path):
    return write_matrix(tmp_path / "new.tsv", CLASSES, 30, seed=1)


def rewrite(matrix, change):
    change(pd.read_csv(matrix[0], sep="\t", index_col=0)).to_csv(matrix[0], sep="\t")


@pytest.fixture
def predict(oncosift, matrix, cohort, out, tmp_path):
    def run(*options, training=(), code=0):
        oncosift("genes", "train", *matrix, *training, "--out", tmp_path / "trained", local=True)
        return oncosift(
            "genes", "predict", tmp_path / "trained/model.zarr", *cohort, *options, "--out", out, code=code
        ).output

    return run


def test_evaluation_reports_every_chain_alike_on_any_workers(oncosift, matrix, out, tmp_path):
    options = [
        "--selector",
        "none,anova",
        "--classifier",
        "auto,LCSR-LSC",
        "--folds",
        3,
        "--repeats",
        2,
        "--permutations",
        9,
    ]
    oncosift("genes", "evaluate", *matrix, *options, "--out", out)
    oncosift("genes", "evaluate", *matrix, *options, "--out", tmp_path / "local", "--workers", 1, local=True)
    accuracy = table(out, "accuracy")
    assert accuracy.equals(table(tmp_path / "local", "accuracy"))
    assert accuracy["classifier"].tolist() == ["auto", "lcsr-lsc"] * 2
    assert (accuracy["accuracy"] > 0.95).all()
    assert (accuracy["accuracy_low"] < 0.93).all()  # 45 patients, however many repeats
    assert (accuracy["p_value"] == 0.1).all()
    assert table(out, "confusion")["samples"].sum() == 4 * 45
    assert len(table(out, "recall")) == 4 * 3


def test_without_signal_every_chain_scores_at_chance(oncosift, tmp_path, out):
    matrix = write_matrix(tmp_path / "m.tsv", samples=120, genes=1000, effect=0)
    grids = [
        {"selector": ["graph", "paper", "pairs", "mrmr", "anova"], "classifier": ["knn", "auto"]},
        {
            "selector": "anova",
            "reducer": ["nmf", "gnmf", "rgnmf", "lgnmf", "pca", "lle"],
            "rank": 4,
            "classifier": "knn",
        },
        {"classifier": "auto,lcsr-lsc,lcsr-c,src,nnls,lsrc,svm,naive-bayes,random-forest,lda"},
    ]
    study = {
        "matrix": str(matrix[0]),
        "samples": str(matrix[2]),
        "evaluate": {"grids": grids, "folds": 4, "repeats": 2},
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({"genes": study}))
    oncosift("run", tmp_path / "study.yaml", "--out", out)
    accuracy = table(out, "accuracy")["accuracy"]
    assert len(accuracy) == 26
    assert accuracy.max() < 0.63
    assert accuracy.mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("noise", "options"), [(0, ()), (0.01, ("--patient", "patient")), (0.01, ("--group-by", "patient"))]
)
def test_copies_and_one_patients_samples_do_not_leak(oncosift, tmp_path, out, noise, options):
    matrix, rng = write_matrix(tmp_path / "m.tsv", samples=80, effect=0), np.random.default_rng(0)
    rewrite(
        matrix,
        lambda values: (
            values.iloc[:, np.arange(80) // 2].set_axis(values.columns, axis=1) + rng.normal(0, noise, (200, 80))
        ),
    )
    samples = pd.read_csv(matrix[2])
    samples.assign(**{"class": samples["patient"] % 2}).to_csv(matrix[2], index=False)
    oncosift("genes", "evaluate", *matrix, *options, "--classifier", "knn:n_neighbors=1", "--out", out, local=True)
    assert table(out, "accuracy")["accuracy"][0] < 0.72


def test_a_class_smaller_than_the_folds_works(oncosift, matrix, out):
    samples = pd.read_csv(matrix[2])
    samples.assign(**{"class": samples["class"].mask((samples["class"] == "c") & (samples.index > 9))}).to_csv(
        matrix[2], index=False
    )
    oncosift("genes", "evaluate", *matrix, "--repeats", 1, "--out", out, local=True)
    assert table(out, "recall").set_index("class").loc["c", ["samples", "recall"]].tolist() == [3, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("evaluate", "--classifier", "svn"), "no classifier 'svn'"),
        (("evaluate", "--classifier", "knn:k=1"), "no setting 'k'"),
        (("evaluate", "--classifier", "knn:n_neighbors=x"), "cannot be fitted"),
        (("evaluate", "--reducer", "lgnmf", "--rank", 30, "--validation", "half"), "rank of 30"),
        (("evaluate", "--validation", "grouped", "--patient", "none"), "needs --patient"),
        (("evaluate", "--classes", "a"), "from 2 to 100 classes"),
        (("train", "--classifier", "knn,svm"), "one chain"),
        (("factorize", "--rank", 46), "above the number of samples"),
    ],
)
def test_what_cannot_be_done_is_refused(oncosift, matrix, out, arguments, message):
    assert message in oncosift("genes", *arguments, *matrix, "--out", out, code=2, local=True).stderr


def test_factorizing_finds_the_rank_its_genes_and_new_coordinates(oncosift, tmp_path, out):
    matrix = write_matrix(tmp_path / "m.tsv", [*"abcd"], 48, genes=60, effect=4)
    shutil.copy(matrix[0], tmp_path / "again.tsv")
    oncosift(
        "genes", "factorize", *matrix, "--rank", "2,4,8", "--top", 10, "--project", tmp_path / "again.tsv", "--out", out
    )
    assert table(out, "ranks").query("chosen")["rank"].tolist() == [4]
    modules = [set(genes) for _, genes in table(out, "metagene_genes").groupby("metagene")["gene"]]
    assert all({f"G{n}" for n in range(start, start + 10)} in modules for start in (0, 10, 20))
    assert table(out, "metagenes").shape == (60, 5)
    assert table(out, "projected").equals(table(out, "coordinates"))


@pytest.mark.parametrize(
    "chain", ["", "--classifier lcsr-lsc", "--selector pairs --reducer lgnmf --rank 3 --classifier svm"]
)
def test_genes_are_matched_by_name_and_a_few_may_be_missing(predict, cohort, out, chain):
    assert "is 100.0%" in predict(training=chain.split())
    first = table(out, "predictions")
    rewrite(cohort, lambda values: values.sample(frac=1, random_state=0).rename(str.lower))
    predict(training=chain.split())
    assert table(out, "predictions").equals(first)
    rewrite(cohort, lambda values: values.drop(["g0", "g10"]))
    assert "lacks 2 of the model's" in predict(training=chain.split())
    assert table(out, "predictions")["predicted"].equals(first["predicted"])
    assert table(out, "excluded")["item"].tolist() == ["G0", "G10"]


def test_a_representation_call_is_explained(predict, out):
    predict(training=["--classifier", "lcsr-lsc"])
    calls = table(out, "predictions")
    assert (calls.filter(like="residual_").idxmin(axis=1) == "residual_" + calls["predicted"]).all()
    assert (calls["explained_by"].str.extract(r"\((\w)\)")[0] == calls["predicted"]).all()


def test_too_many_missing_genes_are_refused_until_trained_on_the_shared(predict, cohort):
    rewrite(cohort, lambda values: values[::2])
    assert "--shared-with" in predict(code=2)
    assert "is 100.0%" in predict(training=["--shared-with", cohort[0]])


def test_another_scale_is_refused_unless_stated_or_ranked(predict, cohort):
    rewrite(cohort, lambda values: 2**values)
    assert "another scale" in predict(code=2)
    assert "is 100.0%" in predict("--scale", "linear")
    assert "is 100.0%" in predict(training=["--transform", "rank"])


def test_a_batch_shift_is_reported_and_can_be_removed(predict, cohort):
    rewrite(cohort, lambda values: values + np.random.default_rng(0).normal(0, 1, (200, 1)))
    assert "batch shift" in predict()
    assert "is 100.0%" in predict("--recentre")


def test_a_sample_unlike_every_class_is_unclassifiable(predict, cohort, out):
    rewrite(cohort, lambda values: values.assign(s0=values["s0"].to_numpy()[::-1], s1=np.nan))
    predict()
    assert (table(out, "predictions")["predicted"] == "unclassifiable").tolist() == [True] * 2 + [False] * 28


def test_a_model_of_one_kind_never_replaces_the_other(oncosift, matrix, out, tmp_path):
    oncosift("genes", "train", *matrix, "--out", out)
    assert (
        "holds an oncosift gene model"
        in oncosift("images", "train", write_sheet(tmp_path / "images"), "--out", out, code=2).stderr
    )


@pytest.mark.parametrize(("name", "rows"), [("lcsr", 9), ("lgnmf", 16), ("graph-filter", 50)])
def test_the_papers_comparisons_run(oncosift, tmp_path, out, name, rows):
    matrix = write_matrix(tmp_path / "m.tsv", samples=44, genes=60)
    study = yaml.safe_load((EXAMPLES / f"{name}-comparison.yaml").read_text())
    study["genes"] |= {"matrix": str(matrix[0]), "samples": str(matrix[2])}
    study["genes"]["evaluate"] |= {"repeats": 1, "folds": 2}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    oncosift("run", tmp_path / "study.yaml", "--out", out)
    assert len(table(out, "accuracy")) == rows
    assert table(out, "accuracy")["accuracy"].median() > 0.9


def test_golubs_test_patients_are_classified(oncosift, data, tmp_path, out):
    train, test = (
        {
            "matrix": f"{data}/expression/formats/all_aml_{part}.gct",
            "samples": f"{data}/expression/formats/all_aml_{part}.cls",
        }
        for part in ("train", "test")
    )
    (tmp_path / "study.yaml").write_text(
        yaml.safe_dump({"genes": train | {"train": None, "predict": {"cohort": test}}})
    )
    oncosift("run", tmp_path / "study.yaml", "--out", out)
    calls = table(out, "predictions")
    assert (calls["predicted"] == calls["label"]).sum() >= 32
