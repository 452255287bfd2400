"""The one way in for a user's table, and a table of text cells wherever its header stands."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from oncosift.storage.errors import InputError, refuse_if_any
from oncosift.storage.held import Held
from oncosift.storage.tables.cells import MISSING, is_missing, parse_numbers, recoded, why_no_number
from oncosift.storage.tables.delimited import DelimitedText
from oncosift.storage.tables.frames import Frame
from oncosift.storage.tables.pieces import TableSource, header_place, name_key
from oncosift.storage.tables.text import read_bytes
from oncosift.storage.tables.threads import in_threads
from oncosift.storage.tables.unreadable import refuse_other_formats
from oncosift.storage.tables.workbooks import WORKBOOKS, Worksheet
from oncosift.storage.tables.writing import unescaped

_YES, _NO = ("true", "yes", "1"), ("false", "no", "0")
_WORKBOOK_STARTS = (b"PK", b"\xd0\xcf")


def open_table(path: Path, known: Collection[str] = (), sheet: str | None = None) -> TableSource:
    """Delimited text, a workbook's sheet, a Parquet file or a DataFrame. `known` are headers to expect."""
    if isinstance(path, Held):
        return Frame.of(path, path.value)
    refuse_other_formats(path)
    raw, suffix = read_bytes(path), path.suffix.lower()
    if suffix in (".parquet", ".pq", ".feather"):
        try:
            return Frame.of(path, (pd.read_feather if suffix == ".feather" else pd.read_parquet)(pa.BufferReader(raw)))
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} is truncated, damaged or no {suffix[1:]} file: {error}") from None
    # Sequencing services often send tab-separated text as .xls.
    if suffix in WORKBOOKS and (suffix != ".xls" or raw.startswith(_WORKBOOK_STARTS)):
        return Worksheet.of(path, raw, known, sheet)
    refuse_other_formats(path, raw)
    return DelimitedText.of(path, raw, known)


def tidy_cells(source: TableSource, start: int) -> pd.DataFrame:
    """The cells from `source.top[start]` on, stripped, and without the apostrophe that guards a formula."""
    cells = source.cells(start)
    return pd.concat(in_threads(lambda column: _tidied(cells[column].fillna("")), cells), axis=1)


@dataclass
class Table:
    """Cells are stripped text, indexed by the row number that a spreadsheet shows.

    Readers note what is wrong as they go, and `finish` reports all of it at once.
    """

    path: Path
    cells: pd.DataFrame
    digest: str
    problems: list[tuple[int, str]] = field(default_factory=list)

    def find(self, name: str) -> str | None:
        """The column with this name in any letter case."""
        return next((column for column in self.cells if name_key(column) == name_key(name)), None)

    def require(self, name: str) -> None:
        if self.find(name) is None:
            near = get_close_matches(name.lower(), [column.lower() for column in self.cells], 1)
            self.problems.append((0, f"there is no column '{name}'" + "".join(f" (is it '{n}'?)" for n in near)))

    def complain(self, wrong: pd.Series, column: str, message: str) -> None:
        """Note a problem in each row where `wrong` holds. `{}` in the message stands for the cell."""
        for row, cell in self.cells.loc[wrong[wrong].index, column].items():
            self.problems.append((row, f"row {row}, column '{column}': {message.replace('{}', repr(cell))}"))

    def finish(self) -> None:
        refuse_if_any(self.path, (message for _, message in sorted(self.problems, key=lambda item: item[0])))


def read_table(path: Path, known: Collection[str]) -> Table:
    """The header is the first row with most of the `known` names, which get their usual spelling."""
    source = open_table(path, known)
    found, start = header_place((row.cells for row in source.top), known)
    if not found:
        raise InputError(f"{path}: no header row was found with any of the columns {', '.join(known)}")
    grid = tidy_cells(source, start)
    header, body = grid.iloc[0], _without_padding(grid.iloc[1:], grid.iloc[0])
    if body.empty:
        raise InputError(f"{path} has a header but no rows")
    width = int((header != "").to_numpy().nonzero()[0][-1]) + 1
    overflow = (body.iloc[:, width:] != "").any(axis=1)
    if overflow.all() and body.iloc[:, 0].str.isdigit().all():  # R writes row numbers without a head
        body = body.shift(-1, axis=1, fill_value="")
        overflow = (body.iloc[:, width:] != "").any(axis=1)
    named = header[header != ""].map(lambda name: name_key(name) if name_key(name) in known else name)
    repeated = named[named.map(name_key).duplicated()]
    refuse_if_any(path, (f"row {header.name}: the column '{name}' is there twice" for name in repeated))
    problems = [
        (row, f"row {row}: more cells than the header has; put quotes around a cell that holds the separator")
        for row in body.index[overflow]
    ]
    return Table(path, body[named.index].set_axis(named.tolist(), axis=1), source.digest, problems)


def numbers(table: Table, columns: Sequence[str], infinite: bool = False) -> np.ndarray:
    """NaN for a missing cell. Any other cell that is no number is noted as a problem."""
    cells = pd.concat([table.cells[column] for column in columns], ignore_index=True)
    values = parse_numbers(cells)
    doubtful = cells[np.isnan(values) if infinite else ~np.isfinite(values)]
    for place, cell in doubtful[~is_missing(doubtful)].items():
        column, position = divmod(place, len(table.cells))
        row = table.cells.index[position]
        table.problems.append((row, f"row {row}, column '{columns[column]}': {why_no_number(cell)}"))
    return values.reshape(len(columns), -1).T


def yes_or_no(table: Table, column: str, default: bool) -> pd.Series:
    if column not in table.cells:
        return pd.Series(default, table.cells.index)
    words = recoded(table.cells[column], lambda cells: cells.str.lower())
    table.complain(~words.isin([*_YES, *_NO, *MISSING]), column, "{} is neither true nor false")
    return ~words.isin(_NO) if default else words.isin(_YES)


def _tidied(cells: pd.Series) -> pd.Series:
    """A look at its bytes spares a column of numbers the copy: spaces and the apostrophe come before `(`."""
    chunks = pa.table([cells], [""])[0].chunks
    plain = all(np.frombuffer(chunk.buffers()[2] or b"", np.int8).min(initial=127) >= ord("(") for chunk in chunks)
    return cells if plain else unescaped(cells.str.strip())


def _without_padding(body: pd.DataFrame, header: pd.Series) -> pd.DataFrame:
    """Without empty rows, comments and repeats of the header. The first cell rules out nearly every row."""
    first = body.iloc[:, 0]
    suspect = (first == "") | (first == header.iloc[0]) | first.str.startswith("#")
    if not suspect.any():
        return body
    doubtful = body[suspect]
    alone = (doubtful.iloc[:, 1:] == "").all(axis=1) & doubtful.iloc[:, 0].str.match("#|$")
    padding = doubtful.index[alone | (doubtful == header).all(axis=1)]
    return body.drop(padding)
