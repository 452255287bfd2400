"""Accuracy of location and of the screen on the real data."""

import tempfile
from pathlib import Path

from timing import data_folder, oncosift, print_table

# isort: split
import pandas as pd
from scipy.stats import ttest_ind
from sklearn.metrics import average_precision_score


def location(out: Path) -> None:
    rows = []
    for table, *options in (
        ("five_proteins.csv", "--group-by", "tissue"),
        ("five_proteins.csv", "--group-by", "tissue", "--preset", "paper"),
        ("five_proteins.csv", "--group-by", "tissue", "--preset", "paper", "--wavelets", "db1"),
        ("protein_features.csv",),
        ("protein_features.csv", "--preset", "paper"),
    ):
        took = oncosift("images", "train", data_folder() / "ihc" / table, "--no-tiles", "--out", out, *options)
        metrics = pd.read_csv(out / "tables/metrics.tsv", sep="\t", index_col="metric")["value"]
        rows.append((table, " ".join(options), metrics["subset_accuracy"], metrics["macro_auroc"], took))
    print_table("`images train`", ("data", "options", "subset accuracy", "macro AUROC", "seconds"), rows)


def screen(out: Path) -> None:
    path = data_folder() / "ihc/colon_scores.csv"
    oncosift("images", "screen", path, "--out", out)
    table = pd.read_csv(out / "tables/mislocalized.tsv", sep="\t", index_col="protein")
    changed = pd.read_csv(data_folder() / "ihc/colon_truth.csv", index_col="protein")["changed"][table.index]
    pooled = (
        pd.read_csv(path)
        .groupby("protein")
        .apply(
            lambda rows: ttest_ind(*(side.filter(like="score_") for _, side in rows.groupby("condition"))).pvalue.min()
        )
    )
    rankings = {
        "`p_change`": table["p_change"],
        "`p_value`": -table["p_value"],
        "`paper_p_value`": -table["paper_p_value"].fillna(1),
        "the least pooled t-test p-value of any location": -pooled[table.index].fillna(1),
    }
    rows = [(name, average_precision_score(changed, ranks)) for name, ranks in rankings.items()]
    print_table("Ranking", ("by", "average precision"), rows)
    calls = {
        "`biomarker`": table["biomarker"],
        "`p_value` < 0.05": table["p_value"] < 0.05,
        "`paper_biomarker`": table["paper_biomarker"],
    }
    print_table(
        "Calls",
        ("rule", "calls", "recorded changes"),
        [(name, on.sum(), changed[on].sum()) for name, on in calls.items()],
    )
    bins = table["p_change"].groupby(pd.cut(table["p_change"], [0, 0.01, 0.1, 0.5, 0.9, 1]))
    rows = [(span, len(own), own.mean(), changed[own.index].mean()) for span, own in bins]
    print_table("Calibration", ("`p_change`", "antibodies", "mean", "share changed"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        location(Path(folder))
        screen(Path(folder))
