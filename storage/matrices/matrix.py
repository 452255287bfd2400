"""An expression matrix as it was read, and what the user can say about how to read it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.tables.pieces import Skipped

MAX_VALUES = 1_000_000_000
Orientation = Literal["rows", "columns"]


@dataclass(frozen=True)
class Hints:
    label: str | None = None
    genes_in: Orientation | None = None
    layer: str | None = None
    annotations: tuple[str, ...] = ()  # headers that the study names as describing samples
    sample_names: frozenset[str] = frozenset()  # the keys of every name in the sample table
    by_position: bool = False  # the sample table is a CLS file


@dataclass
class Matrix:
    """`values` is samples × genes with NaN where missing. The two frames hold text, indexed by name."""

    values: np.ndarray
    samples: pd.DataFrame
    genes: pd.DataFrame
    named_samples: bool = True
    named_genes: bool = True
    label_column: str | None = None  # of `samples`
    natural_log: bool = False  # if the values are logged at all
    scale_hint: str | None = None  # the kind of values that the format or the names suggest
    notes: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def keep_samples(self, kept: np.ndarray, reason: str, detail: str) -> None:
        if not kept.all():
            self.skipped += [(name, None, reason, detail) for name in self.samples.index[~kept]]
            self.values, self.samples = self.values[kept], self.samples[kept]

    def keep_genes(self, kept: np.ndarray, reason: str, detail: str) -> None:
        if not kept.all():
            self.skipped += [(name, None, reason, detail) for name in self.genes.index[~kept]]
            self.values, self.genes = self.values[:, kept], self.genes[kept]


def check_size(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise InputError(f"{path} has {rows:,} × {columns:,} values, and the limit is {MAX_VALUES:,}")


def numbered(kind: str, count: int) -> pd.Index:
    return pd.Index([f"{kind}_{number + 1}" for number in range(count)], dtype=str)


def number_text(values: np.ndarray) -> np.ndarray:
    """Numbers as a label or name would be typed."""
    return np.array(["" if np.isnan(value) else f"{value:.15g}" for value in values], object)


def as_text(annotations: pd.DataFrame) -> pd.DataFrame:
    """Another library's annotations as a matrix holds them."""
    text = annotations.astype(str).fillna("").rename(columns=str)
    return text.set_axis(annotations.index.astype(str).rename(None))


def distinct_names(names: pd.Index) -> pd.Index:
    """A repeated name gets #2, #3 and so on."""
    while names.has_duplicates:
        counts = names.to_series().groupby(level=0).cumcount().to_numpy()
        names = names.where(counts == 0, names + "#" + (counts + 1).astype(str))
    return names
