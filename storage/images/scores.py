"""A table of location scores, such as `images predict` writes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oncosift.storage.images.annotations import COLUMNS, optional_names, read_annotations
from oncosift.storage.tables.cells import is_missing
from oncosift.storage.tables.reading import numbers, read_table, yes_or_no

SCORE_PREFIX = "score_"
_ID_COLUMNS = ("ensembl", "ensembl_id", "ensembl_gene_id", "gene_id")


@dataclass(frozen=True)
class ScoreTable:
    """`rows` has annotations as categories, `threshold`, `out_of_fold`, `stained` and any `image` or `ensembl`."""

    rows: pd.DataFrame
    scores: pd.DataFrame  # NaN where unstained
    digest: str


def read_scores(path: Path, most_locations: int) -> ScoreTable:
    table = read_table(path, (*COLUMNS, "threshold", "out_of_fold", "stained"))
    rows = read_annotations(table)
    if "cancer" not in table.cells:
        table.require("condition")
    columns = [column for column in table.cells if column.lower().replace(" ", "_").startswith(SCORE_PREFIX)]
    if not 0 < len(columns) <= most_locations:
        table.problems.append((0, f"it needs from 1 to {most_locations} columns named {SCORE_PREFIX}<location>"))
        table.finish()
    columns.sort(key=str.casefold)
    if ids := next(filter(None, map(table.find, _ID_COLUMNS)), None):
        rows["ensembl"] = optional_names(table, ids)
    rows["stained"] = yes_or_no(table, "stained", True)
    rows["out_of_fold"] = yes_or_no(table, "out_of_fold", True)
    scores = numbers(table, columns)
    for column, absent in zip(columns, np.isnan(scores.T), strict=True):
        table.complain(is_missing(table.cells[column][absent & rows["stained"]]), column, "the score is missing")
    if np.fmin.reduce(scores, axis=None) >= 0 and np.fmax.reduce(scores, axis=None) <= 1:
        advice = "the boundary must be 0, so give log(p / (1 − p))"
        table.problems.append((0, f"all scores lie in 0..1, like probabilities; {advice}"))
    rows["threshold"] = np.inf
    if "threshold" in table.cells:
        rows["threshold"] = np.nan_to_num(numbers(table, ["threshold"], infinite=True)[:, 0], nan=np.inf, posinf=np.inf)
        table.complain(rows["threshold"] < 0, "threshold", "{} is negative")
    if "image" in table.cells:
        rows["image"] = table.cells["image"]
        named = (rows["image"] != "") & ~rows["image"].str.endswith("***")  # URLs may differ only in what was hidden
        shared = table.cells[named & rows["image"].duplicated(keep=False)]
        table.complain(shared.duplicated(), "image", "the row of {} is there twice")
    table.finish()
    scores = scores if rows["stained"].all() else np.where(rows[["stained"]], scores, np.nan)
    names = [column[len(SCORE_PREFIX) :] for column in columns]
    return ScoreTable(rows, pd.DataFrame(scores, rows.index, names, copy=False), table.digest)
