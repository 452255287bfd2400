"""Accuracy on the benchmark sets, through the example studies. Name some tables, or get all."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from timing import oncosift, print_table

# isort: split
import numpy as np
import pandas as pd
import yaml
from gene_sets import FILES, source

NINE = list(FILES)
SIX = NINE[:6]
FOUR = ["DLBCL", "Prostate", "Leukemia1", "SRBCT"]


def example(name: str) -> dict[str, Any]:
    return yaml.safe_load((Path(__file__).parents[1] / f"docs/examples/{name}.yaml").read_text())["genes"]["evaluate"]


def by_sample(sets: Sequence[str], evaluate: dict[str, Any]) -> pd.DataFrame:
    tables = []
    for name in sets:
        with tempfile.TemporaryDirectory() as folder:
            study = {"genes": {"matrix": str(source(name).matrix), "label": source(name).label, "evaluate": evaluate}}
            Path(folder, "study.yaml").write_text(yaml.safe_dump(study))
            oncosift("run", Path(folder, "study.yaml"), "--out", Path(folder, "out"))
            tables.append(pd.read_csv(Path(folder, "out/tables/sample_accuracy.tsv"), sep="\t").assign(set=name))
    return pd.concat(tables)


def show(title: str, samples: pd.DataFrame, rows: list[str]) -> None:
    table = 100 * samples.pivot_table("accuracy", rows, "set", sort=False)
    table["mean"] = table.mean(axis=1)
    lines = [(*np.atleast_1d(name), *(f"{value:.1f}" for value in values)) for name, values in table.iterrows()]
    print_table(title, (*rows, *table.columns), lines)


def selectors() -> None:
    selector, classifier = ["graph", "pairs", "mrmr", "anova", "paper"], ["naive-bayes", "svm", "knn", "lda"]
    samples = by_sample(NINE, {"selector": selector, "classifier": classifier, "folds": 5, "repeats": 6})
    show("20 genes, mean of four classifiers", samples, ["selector"])
    table, rng, rows = (
        100 * samples.pivot_table("accuracy", ["set", "sample"], "selector"),
        np.random.default_rng(0),
        [],
    )
    for other in selector[1:]:
        gaps = [own.to_numpy() for _, own in (table["graph"] - table[other]).groupby("set")]
        resampled = np.mean([rng.choice(own, (10_000, len(own))).mean(axis=1) for own in gaps], axis=0)
        rows.append((other, np.mean([own.mean() for own in gaps]), *np.quantile(resampled, [0.025, 0.975])))
    print_table(
        "`graph` minus each other selector, with patients resampled", ("selector", "points", "from", "to"), rows
    )


def classifiers() -> None:
    show("10 folds, 5 repeats", by_sample(SIX, example("lcsr-comparison")), ["classifier"])


def auto() -> None:
    show("10 folds, 25 repeats", by_sample(SIX, {"repeats": 25}), ["classifier"])


def factorizations() -> None:
    show("Half splits", by_sample(FOUR, example("lgnmf-comparison")), ["selector", "reducer"])


def graph_filters() -> None:
    show("Mean of five classifiers", by_sample(NINE[-2:], example("graph-filter-comparison")), ["selector", "reducer"])


if __name__ == "__main__":
    for table in (selectors, classifiers, auto, factorizations, graph_filters):
        if table.__name__ in sys.argv or len(sys.argv) == 1:
            table()
