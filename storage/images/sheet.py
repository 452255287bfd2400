"""An image sheet, or a table of ready features in its place, checked whole before any work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from oncosift.storage.images import slides
from oncosift.storage.images.annotations import COLUMNS, read_annotations
from oncosift.storage.locations import is_remote
from oncosift.storage.tables.cells import is_missing
from oncosift.storage.tables.reading import Table, numbers, read_table

_NUMBER_START = r"\W{0,2}\d"
_SAMPLED_ROWS = 100
_LARGEST_FEATURE = 1e30  # features are stored in single precision


@dataclass(frozen=True)
class Sheet:
    """`rows` has the annotations, `image`, and for image files their `source` and `mask_source`."""

    table: Table
    rows: pd.DataFrame
    features: pd.DataFrame | None = None

    def shown(self) -> pd.DataFrame:
        """The user's own columns, apart from ready features, for the tables that we write."""
        cells = self.table.cells.drop(columns=[] if self.features is None else self.features.columns)
        return cells.assign(**{name: self.rows[name] for name in cells if name in self.rows})


def is_training_row(rows: pd.DataFrame) -> pd.Series:
    """A protein's known locations hold for normal tissue; in cancer they are the question."""
    return (rows["locations"] != "") & (rows["condition"] == "normal")


def read_sheet(path: Path, ready_features: bool = False, annotations: Sequence[str] = ()) -> Sheet:
    """A table without an `image` column holds features: its other columns of numbers, bar `annotations`.

    Problems are noted on the sheet's table, for the caller to add to and `finish`.
    """
    table = read_table(path, COLUMNS)
    rows = read_annotations(table).astype(str)
    if ready_features or "image" not in table.cells:
        rows["image"] = table.cells["image"] if "image" in table.cells else "row " + rows.index.astype(str)
        return Sheet(table, rows, _features(table, annotations))
    rows["image"] = table.cells["image"]
    table.complain(rows["image"] == "", "image", "it is empty")
    rows["source"], rows["mask_source"] = _sources(table, "image"), _sources(table, "mask")
    first_rows = rows.index.to_series().groupby([rows["source"], rows["mask_source"]]).transform("first")
    for row, first in first_rows[(first_rows != rows.index) & (rows["source"] != "")].items():
        table.problems.append((row, f"row {row}, column 'image': the same image as in row {first}"))
    return Sheet(table, rows)


def _sources(table: Table, column: str) -> pd.Series:
    if column not in table.cells:
        return pd.Series("", table.cells.index, dtype=str)
    cells = table.cells[column]
    given = cells != "" if column == "image" else ~is_missing(cells)
    sources = cells[given].map(lambda cell: _locate(cell, table.path.parent)).reindex(cells.index, fill_value="")
    table.complain(sources.isna(), column, f"there is no file {{}} (paths start from {table.path.parent})")
    return sources.fillna(cells).astype(str)


def _locate(cell: str, folder: Path) -> str | None:
    if "://" in cell:
        return cell
    if is_remote(folder):  # asking after each file would be slow; an absent one is left out when it is read
        return str(folder.joinpath(*PurePosixPath(cell.replace("\\", "/")).parts))
    for spelling in (cell, cell.replace("\\", "/")):
        try:
            path = folder / Path(spelling).expanduser()
            if path.is_file() or (slides.format_of(str(path)) and path.is_dir()):
                return str(path.resolve())
        except (OSError, RuntimeError):
            continue
    return None


def _features(table: Table, annotations: Sequence[str]) -> pd.DataFrame:
    others = table.cells.columns.difference([*COLUMNS, *filter(None, map(table.find, annotations))], sort=False)
    sample = table.cells.iloc[:: 1 + len(table.cells) // _SAMPLED_ROWS][others].to_numpy()
    numeric = pd.Series(sample.ravel(), dtype=str).str.match(_NUMBER_START).to_numpy().reshape(sample.shape)
    columns = others[numeric.mean(axis=0) > 0.5].tolist()
    if len(columns) < 2:
        table.require("image")
        table.problems.append((0, "it holds neither image files nor two or more columns of features"))
        return pd.DataFrame(index=table.cells.index)
    values = pd.DataFrame(numbers(table, columns), table.cells.index, columns)
    for column in values.columns[~(np.abs(values) < _LARGEST_FEATURE).all()]:
        table.complain(is_missing(table.cells[column]), column, "a feature may not be missing")
        table.complain(values[column].abs().between(_LARGEST_FEATURE, np.inf, "left"), column, "{} is too large")
    return values
