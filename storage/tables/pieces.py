"""What every kind of table offers its readers: its first rows, its cells as text, and its numbers in pieces."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from oncosift.storage.tables.cells import is_number, is_unmeasured, parse_numbers

TOP_ROWS = 200  # searched for the header
Skipped = tuple[str, int | None, str, str]  # item, row, reason, detail


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]


def _no_words() -> pd.DataFrame:
    return pd.DataFrame({"column": np.empty(0, int), "row": np.empty(0, int), "cell": pd.array([], str)})


@dataclass
class Piece:
    """Consecutive rows of a table that is mostly numbers."""

    row_numbers: np.ndarray
    values: np.ndarray  # (column, row); NaN for text or a missing cell
    is_text: np.ndarray  # (column, row)
    text: dict[int, pd.Series]  # the columns that were asked for as text, whole
    words: pd.DataFrame = field(default_factory=_no_words)  # the other columns' cells that are no numbers
    skipped: list[Skipped] = field(default_factory=list)

    @classmethod
    def of(
        cls, row_numbers: np.ndarray, values: np.ndarray, unparsed: dict[int, pd.Series], as_text: Collection[int]
    ) -> "Piece":
        """Parses the `unparsed` columns into `values`, and keeps those of `as_text` as they were typed."""
        piece = cls(row_numbers, values, np.zeros(values.shape, bool), {})
        if not unparsed or not len(row_numbers):
            return piece
        columns, height = np.array([*unparsed]), len(row_numbers)
        cells = pd.concat(unparsed.values(), ignore_index=True).fillna("").str.strip()
        parsed = parse_numbers(cells)
        values[columns] = parsed.reshape(-1, height)
        words = cells[np.isnan(parsed) & (cells != "")]
        column, row = columns[words.index // height], (words.index % height).to_numpy()
        piece.is_text[column, row] = ~is_unmeasured(words)
        for place, number in enumerate(columns.tolist()):
            if number in as_text:
                piece.text[number] = cells.iloc[place * height : (place + 1) * height]
        elsewhere = ~np.isin(column, [*as_text])
        piece.words = pd.DataFrame({"column": column, "row": row, "cell": words.array})[elsewhere]
        return piece


class TableSource(Protocol):
    """Delimited text, a workbook's sheet or a DataFrame. `start` is a place in `top`."""

    @property
    def path(self) -> Path: ...

    @property
    def top(self) -> list[Row]:
        """The first rows that hold anything."""

    @property
    def height(self) -> int:
        """No fewer than its rows."""

    @property
    def digest(self) -> str: ...

    def cells(self, start: int) -> pd.DataFrame:
        """Every cell from that row on as text, indexed by row number."""

    def pieces(self, start: int, width: int, as_text: Collection[int]) -> Iterator[Piece]:
        """The rows from that one on, which must be `width` cells wide. Repeats of the row above are left out."""


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def header_place(rows: Iterable[Iterable[str]], known: Collection[str]) -> tuple[int, int]:
    """The number of `known` column headers in the first row that has most of them, and that row's place."""
    most, best = 0, 0
    for place, row in enumerate(rows):
        count = len({name_key(cell) for cell in row if cell.lstrip()[:1].isalpha()}.intersection(known))
        if count > most:
            most, best = count, place
    return most, best


def text_columns(rows: list[Row], width: int) -> set[int]:
    """The first column, and those with text in the last of these rows, which are past any rows of annotations.

    `-` and `null` count as text, since they may be classes.
    """
    cells = ((place, cell.strip().lower()) for row in rows[-3:] for place, cell in enumerate(row.cells[:width]))
    return {0} | {place for place, cell in cells if cell not in ("", "na", "nan") and not is_number(cell)}
