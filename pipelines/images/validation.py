"""The cross-validated figures of a model, and what they can and cannot say."""

import numpy as np
import pandas as pd

from oncosift.ops.localization.decision import decide
from oncosift.ops.localization.metrics import multilabel_metrics
from oncosift.ops.statistics.folds import Validation
from oncosift.pipelines.images.label_tables import joined_labels, score_columns
from oncosift.pipelines.images.training_set import TrainingSet
from oncosift.pipelines.run import Outcome, Run

_METRICS, _PREDICTIONS = VALIDATION_TABLES = "tables/metrics.tsv", "tables/validation.tsv"


def report_validation(
    run: Run,
    data: TrainingSet,
    validation: Validation,
    scores: np.ndarray,
    thresholds: np.ndarray,
    final_threshold: float,
    outcome: Outcome,
) -> None:
    scored, names, group = data.scored(validation), data.labels.columns.tolist(), data.settings.group_by
    truth, scores = data.labels.to_numpy()[scored], scores[scored]
    predicted = decide(scores, thresholds[scored])
    outcome.findings.append(
        f"The model learned {len(names)} locations from {len(data.rows):,} images of "
        f"{data.rows['protein'].nunique():,} proteins."
    )
    if scored.any():
        metrics = multilabel_metrics(truth, predicted, scores, names)
        commonest = data.rows["locations"][scored].value_counts(normalize=True).iloc[0]
        outcome.findings.append(
            f"Subset accuracy is {metrics['subset_accuracy']:.3f} on {scored.sum():,} images, in "
            f"{len({*validation.folds[scored]})} folds grouped by {group}; "
            f"always giving the commonest set scores {commonest:.3f}."
        )
    else:
        metrics = dict.fromkeys(("subset_accuracy", "jaccard_accuracy", "label_accuracy"), np.nan)
    caveats = _caveats(data, scored)
    outcome.findings += caveats
    counts = {"images_trained": len(data.rows), "images_scored": scored.sum(), "threshold": final_threshold}
    table = pd.DataFrame((metrics | counts).items(), columns=["metric", "value"])
    run.write_table(_METRICS, table.assign(note=np.where(table["metric"] == "subset_accuracy", " ".join(caveats), "")))
    rows = data.rows.loc[scored, ["image", "protein", "group", "locations"]]
    rows = rows.assign(
        fold=validation.folds[scored] + 1,
        predicted=joined_labels(predicted, names),
        **score_columns(scores, names),
    )
    run.write_table(_PREDICTIONS, rows.sort_index())


def _caveats(data: TrainingSet, scored: np.ndarray) -> list[str]:
    caveats = []
    proteins = data.labels.groupby(data.rows["protein"]).any().sum()
    if lone := ", ".join(proteins.index[proteins == 1]):
        caveats.append(f"Accuracy on unseen proteins cannot be estimated for a location with a single protein: {lone}.")
    if (data.rows.groupby("protein")["group"].nunique() > 1).any() and scored.any():
        caveats.append(
            f"A protein's images lie on both sides of a split, "
            f"so the figures hold for a new {data.settings.group_by}, not a new protein."
        )
    calibration = data.rows["calibration"].to_numpy()
    if unscored := (~scored & ~calibration).sum():
        caveats.append(
            f"{unscored:,} images are not scored, because no other {data.settings.group_by} has all their locations."
        )
    if calibration.any():
        caveats.append(f"{calibration.sum()} images are not scored, because the stain basis was estimated from them.")
    return caveats
