"""Multi-label metrics."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score


def set_metrics(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {
        "subset_accuracy": float((truth == predicted).all(axis=1).mean()),
        "jaccard_accuracy": float(((truth & predicted).sum(axis=1) / (truth | predicted).sum(axis=1)).mean()),
        "label_accuracy": float((truth == predicted).mean()),
    }


def multilabel_metrics(
    truth: np.ndarray, predicted: np.ndarray, scores: np.ndarray, names: Sequence[str]
) -> dict[str, float]:
    """A label without true samples has NaN figures and no part in the macro means."""
    precision, recall, f1, support = precision_recall_fscore_support(truth, predicted, zero_division=0)
    auroc = [
        roc_auc_score(true, score) if 0 < true.sum() < len(true) else np.nan
        for true, score in zip(truth.T, scores.T, strict=True)
    ]
    by_label = {"precision": precision, "recall": recall, "f1": f1, "auroc": auroc}
    metrics = set_metrics(truth, predicted)
    figures = {figure: np.where(support > 0, values, np.nan) for figure, values in by_label.items()}
    for figure, values in figures.items():
        metrics[f"macro_{figure}"] = np.nan if np.isnan(values).all() else float(np.nanmean(values))
    for label, name in enumerate(names):
        metrics |= {f"{figure}_{name}": float(values[label]) for figure, values in figures.items()}
    return metrics
