"""Tables that describe a matrix's samples or genes, where no header is known in advance."""

import re
from collections import Counter
from pathlib import Path

import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.formats import geo
from oncosift.storage.matrices.vocabulary import heads_names
from oncosift.storage.tables.delimited import COMMENT, DelimitedText
from oncosift.storage.tables.pieces import TableSource
from oncosift.storage.tables.reading import open_table, tidy_cells

_COUNT = re.compile("[0-9]{1,12}")


def open_side_table(path: Path) -> TableSource:
    if str(path).lower().endswith(".rds"):
        from oncosift.storage.matrices.formats.r_data import read_frame

        return read_frame(path)
    return open_table(path)


def read_rows(source: TableSource) -> pd.DataFrame:
    """All rows from the first full one on, the header included, indexed by row number. Comments are dropped."""
    if isinstance(source, DelimitedText) and geo.recognises(source) and source.find("!platform_table_begin") is None:
        table = geo.sample_table(source)
        return pd.DataFrame([table.columns, *table.to_numpy()], range(1, len(table) + 2), dtype=str)
    rows = [row.cells for row in source.top]
    if not rows:
        raise InputError(f"{source.path} is empty")
    widths = Counter(len(row) for row in rows if not row[0].startswith(COMMENT)) or Counter([1])
    width = widths.most_common(1)[0][0]
    start = _first_row(rows, width)
    cells = tidy_cells(source, start)
    filled = cells != ""
    header_width = len(rows[start])
    if header_width == width - 1:  # R leaves out the header of its row names
        cells.iloc[0], header_width = cells.iloc[0].shift(fill_value=""), width
    overflows = filled.iloc[:, header_width:].any(axis=1)
    is_comment = cells[0].str.startswith(COMMENT) & (overflows | ((filled.sum(axis=1) == 1) & (width > 1)))
    if len(too_long := cells.index[overflows & ~is_comment]):
        raise InputError(f"{source.path}: row {too_long[0]} has more cells than row {cells.index[0]}")
    cells = cells[filled.any(axis=1) & ~is_comment].iloc[:, :header_width]
    if cells.empty:
        raise InputError(f"{source.path} is empty")
    return cells


def _first_row(rows: list[list[str]], width: int) -> int:
    """Titles have one cell, whatever pads them. cBioPortal has full rows of comments above its header."""
    for place, row in enumerate(rows):
        if row[0].startswith(COMMENT):
            below = next((other for other in rows[place:] if not other[0].startswith(COMMENT)), [])
            if len(row) != width or any(cell.strip() and heads_names(cell) for cell in below):
                continue
        if width == 1 or sum(bool(cell.strip()) for cell in row) > 1 or not row[0].strip():
            return place
        # One word above rows of two cells is R's header, unless a header follows.
        is_one_word = len(row) == 1 and " " not in row[0].strip()
        if width == 2 and is_one_word and any(not heads_names(below[0]) for below in rows[place + 1 : place + 2]):
            return place
    return 0


def with_header(rows: pd.DataFrame) -> pd.DataFrame:
    headers = [header or f"column {place + 1}" for place, header in enumerate(rows.iloc[0])]
    table = rows.iloc[1:].set_axis(headers, axis=1)
    return table.loc[:, ~table.columns.duplicated() & (table != "").any()]


def read_cls(source: TableSource) -> list[str] | None:
    """The classes of a CLS file, in order; None if the file is of another kind."""
    if not isinstance(source, DelimitedText):
        return None
    path: Path = source.path
    first = [re.split(r"[\s,;]+", line.text.strip("\t ,;")) for line in source.top_lines[:3]]
    if len(first) < 3 or not first[1][0].startswith("#") or [*map(bool, map(_COUNT.fullmatch, first[0]))] != [True] * 3:
        if path.suffix.lower() == ".cls":
            raise InputError(f"{path} is no CLS file of classes: that starts with three numbers, then a line with '#'")
        return None
    names = [name.lstrip("#") for name in first[1] if name != "#"]
    lines = source.after(source.top_lines[1]).lines()
    codes = [code for line in lines for code in re.split(r"[\s,;]+", line.text.strip("\t ,;"))]
    if len(codes) != int(first[0][0]):
        raise InputError(f"{path} declares {first[0][0]} samples, but has {len(codes)}")
    distinct = [*dict.fromkeys(codes)]
    if {*map(str.casefold, distinct)} <= {*map(str.casefold, names)}:
        return codes
    if all(map(_COUNT.fullmatch, distinct)) and max(map(int, distinct)) < len(names):
        return [names[int(code)] for code in codes]
    if len(distinct) != len(names):
        raise InputError(f"{path} names {len(names)} classes, but uses {len(distinct)}")
    return [names[distinct.index(code)] for code in codes]  # other codes are named in order of appearance
