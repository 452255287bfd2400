"""A table that is mostly numbers, with its header found, before anyone knows which way round it is."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.matrix import check_size, number_text
from oncosift.storage.matrices.vocabulary import heads_genes, heads_names
from oncosift.storage.tables.cells import is_number, is_word
from oncosift.storage.tables.delimited import COMMENT, DelimitedText
from oncosift.storage.tables.frames import Frame
from oncosift.storage.tables.pieces import Piece, Row, TableSource, text_columns
from oncosift.storage.tables.writing import unescaped


@dataclass
class Grid(Piece):
    """All the pieces of a table, under its column headers."""

    path: Path = field(kw_only=True)
    headers: list[str] | None = field(kw_only=True)

    @classmethod
    def of_columns(
        cls, path: Path, headers: list[str] | None, values: np.ndarray, text: dict[int, pd.Series], rows: np.ndarray
    ) -> "Grid":
        """Parses the `text` columns into `values`."""
        return cls(**vars(Piece.of(rows, values, text, text)), path=path, headers=headers)

    @cached_property
    def _words_by_column(self) -> dict[int, np.ndarray]:
        return self.words.groupby("column").indices

    @cached_property
    def _words_by_row(self) -> dict[int, np.ndarray]:
        return self.words.groupby("row").indices

    def cell(self, column: int, row: int) -> str:
        if column in self.text:
            return str(self.text[column].iloc[row])
        words = self.words.iloc[self._words_by_column.get(column, [])]
        return str(next(iter(words["cell"][words["row"] == row]), number_text(self.values[column, [row]])[0]))

    def column(self, place: int) -> np.ndarray:
        if place in self.text:
            return unescaped(self.text[place]).to_numpy(object)
        cells, words = number_text(self.values[place]), self.words.iloc[self._words_by_column.get(place, [])]
        cells[words["row"]] = words["cell"]
        return cells

    def row(self, place: int) -> np.ndarray:
        cells, words = number_text(self.values[:, place]), self.words.iloc[self._words_by_row.get(place, [])]
        cells[words["column"]] = words["cell"]
        for column, text in self.text.items():
            cells[column] = text.iloc[place]
        return cells


@dataclass(frozen=True)
class Layout:
    width: int
    headers: list[str] | None
    start: int  # the first row under the header, as a place in the source's `top`
    banner: list[str] | None = None  # a row of merged cells above the header
    ends_trimmed: bool = False  # rows stop at their last filled cell


def find_layout(source: TableSource, has_header: bool = False) -> Layout:
    """With `has_header`, the first row of the table is the header whatever it holds."""
    rows = [row.cells for row in source.top]
    width = table_width(source.top)
    start = 0 if isinstance(source, Frame) else _table_start(rows, width)
    if start is None or width < 2:
        raise InputError(f"{source.path} holds no table of numbers")
    banner = None
    if not isinstance(source, Frame) and _is_banner(rows[start : start + 2]):
        banner, start = rows[start], start + 1
    first, below, headers = rows[start], rows[start + 1 :], None
    if has_header or isinstance(source, Frame) or len(first) == width - 1 or _is_header(first, below):
        headers = unescaped(pd.Series(first, dtype=str).str.strip()).tolist()
        # R leaves out the header of its row names; a separator at the end of each row looks the same.
        if len(headers) == width - 1:
            ends_empty = all(not row[-1].strip() for row in below if len(row) == width)
            headers = [*headers, ""] if ends_empty else ["", *headers]
        if any(headers[width:]) and isinstance(source, DelimitedText) and source.has_row_of(len(headers)):
            return Layout(len(headers), headers, start + 1, banner, ends_trimmed=True)
        if any(headers[width:]):
            raise InputError(
                f"{source.path}: row {source.top[start].number} has {len(headers)} headers, "
                f"but the rows have {width} cells"
            )
        headers, start = headers[:width], start + 1
    return Layout(width, headers, start, banner)


def table_width(rows: Sequence[Row]) -> int:
    """The width that holds the most cells, among rows with a number."""
    widths = [len(row.cells) for row in rows if any(map(is_number, row.cells[-50:]))] or [
        len(row.cells) for row in rows
    ]
    return max({*widths}, key=lambda width: (width * widths.count(width), width), default=0)


def read_grid(source: TableSource, layout: Layout, as_text: Collection[int] = ()) -> Grid:
    """The rows under the header. Columns of words and those of `as_text` are kept as they were typed."""
    path, width = source.path, layout.width
    if layout.start >= len(source.top):
        raise InputError(f"{path} has a header but no rows")
    check_size(path, source.height, width)
    if layout.ends_trimmed and isinstance(source, DelimitedText):
        source = source.padded(layout.start, width)
    body = [row for row in source.top[layout.start :] if len(row.cells) == width and any(map(is_number, row.cells))]
    as_text = text_columns(body, width) | {*as_text}
    values, is_text = np.empty((width, source.height)), np.zeros((width, source.height), bool)
    numbers, texts, words, skipped, filled = [], [], [], [], 0
    for piece in source.pieces(layout.start, width, as_text):
        skipped += piece.skipped
        if height := len(piece.row_numbers):
            values[:, filled : filled + height] = piece.values
            if piece.is_text.any():
                is_text[:, filled : filled + height] = piece.is_text
            numbers.append(piece.row_numbers)
            texts.append(piece.text)
            words.append(piece.words.assign(row=piece.words["row"] + filled))
            filled += height
    if not filled:
        raise InputError(f"{path} has a header but no rows")
    text = {place: pd.concat([piece[place] for piece in texts], ignore_index=True) for place in sorted(as_text)}
    return Grid(
        np.concatenate(numbers),
        values[:, :filled],
        is_text[:, :filled],
        text,
        pd.concat(words),
        skipped,
        path=path,
        headers=layout.headers,
    )


def _table_start(rows: Sequence[Sequence[str]], width: int) -> int | None:
    """The first row that is as wide as the table and mostly filled. Titles are narrower, or padded."""
    for place, row in enumerate(rows):
        filled = sum(bool(cell.strip()) for cell in row)
        is_comment = row[0].startswith(COMMENT) and len(row) != width
        if len(row) >= width - 1 and filled >= 2 and 2 * filled >= min(width, len(row)) and not is_comment:
            return place
        if _is_banner(rows[place : place + 2]) and filled >= 2 and len(row) >= width - 1:
            return place
    return None


def _is_banner(rows: Sequence[Sequence[str]]) -> bool:
    """Merged cells over groups of columns leave gaps above a full row of headers."""
    return len(rows) == 2 and "" in rows[0][1 : len(rows[1])] and all(map(is_word, rows[1])) and heads_genes(rows[1][0])


def _is_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Headers may be numbers too: a count from 0 or 1, or identifiers over a body of fractions."""
    if heads_names(first[0]) or 2 * sum(map(is_word, first[1:])) > len(first) - 1:
        return True
    numbers = [cell.strip() for cell in first if is_number(cell)]
    if len(numbers) == 1 or not all(map(str.isdigit, numbers)) or len({*numbers}) < len(numbers):
        return False
    counting = numbers in ([str(n) for n in range(start, start + len(numbers))] for start in (0, 1))
    body = [cell for row in below[:5] for cell in row[:200] if is_number(cell)]
    return counting or 2 * sum(bool(re.search(r"[.,]\d*[1-9]", cell)) for cell in body) > len(body)
