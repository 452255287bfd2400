"""The tables of an evaluation."""

from typing import Any

import numpy as np
import pandas as pd

from oncosift.ops.classification.accuracy import Share, balanced_share, weighted_share
from oncosift.ops.classification.chains import Chain
from oncosift.pipelines.genes.cohort import Cohort
from oncosift.pipelines.run import Outcome, Run

TABLES = tuple(f"tables/{name}.tsv" for name in ("accuracy", "recall", "confusion", "sample_accuracy"))
_NAMED = 12


def _with_interval(name: str, share: Share) -> dict[str, float]:
    return dict(
        zip((name, f"{name}_low", f"{name}_high"), (share.value, *share.cross_validated().interval), strict=True)
    )


def write(
    run: Run,
    cohort: Cohort,
    chains: list[Chain],
    predictions: np.ndarray,
    labellings: np.ndarray,
    repeats: int,
    design: str,
    outcome: Outcome,
) -> None:
    """`predictions` is (chain, labelling, sample). The first `repeats` labellings are the true one."""
    classes, names, patients = cohort.classes, np.array(cohort.class_names, object), cohort.groups
    accuracy: list[dict[str, Any]] = []
    recall, confusion, by_sample = [], [], []
    for chain, own in zip(chains, predictions, strict=True):
        steps = {"classifier": chain.classifier, "selector": chain.selector, "reducer": chain.reducer}
        right = own == labellings
        correct = right[:repeats].mean(axis=0)
        balanced = np.array(
            [balanced_share(hits, patients, truth).value for hits, truth in zip(right, labellings, strict=True)]
        )
        by_chance = balanced[repeats:]
        accuracy.append(
            steps
            | _with_interval("accuracy", weighted_share(correct, patients))
            | _with_interval("balanced_accuracy", balanced_share(correct, patients, classes))
            | {
                "p_value": (1 + (by_chance >= balanced[:repeats].mean()).sum()) / (1 + len(by_chance))
                if len(by_chance)
                else np.nan
            }
            | {"samples": len(classes), "patients": len({*patients}), "validation": design}
        )
        votes = np.eye(len(names))[own[:repeats]].mean(axis=0)
        for number, name in enumerate(names):
            rows = classes == number
            share = weighted_share(correct[rows], patients[rows])
            recall.append(steps | {"class": name, "samples": rows.sum()} | _with_interval("recall", share))
            calls = zip(names, votes[rows].sum(axis=0), strict=True)
            confusion += [steps | {"class": name, "predicted": called, "samples": count} for called, count in calls]
        columns = {
            "sample": cohort.of_samples("sample"),
            "class": names[classes],
            "predicted": names[votes.argmax(axis=1)],
        }
        by_sample.append(pd.DataFrame(steps | columns | {"accuracy": correct}))
    for name, table in zip(
        TABLES, (*map(pd.DataFrame, (accuracy, recall, confusion)), pd.concat(by_sample)), strict=True
    ):
        run.write_table(name, table)

    commonest = np.bincount(classes).max() / len(classes)
    outcome.findings.append(
        f"Accuracy in {design}, with 95% intervals; always naming the commonest class scores {commonest:.1%}."
    )
    ranked = sorted(zip(chains, accuracy, strict=True), key=lambda pair: -pair[1]["accuracy"])
    outcome.findings += [
        f"{chain}: {row['accuracy']:.1%} ({row['accuracy_low']:.1%} to {row['accuracy_high']:.1%}), "
        f"balanced {row['balanced_accuracy']:.1%}"
        + ("." if np.isnan(row["p_value"]) else f", p = {row['p_value']:.2g}.")
        for chain, row in ranked[:_NAMED]
    ]
    if len(chains) > 1:
        outcome.findings.append(
            "The best of several chains looks better than it will be on new patients, as it was picked afterwards."
        )
