"""A table of text cells from a delimited file or a workbook, wherever its header stands."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from oncosift.storage.digests import digest_bytes
from oncosift.storage.errors import InputError, refuse_if_any
from oncosift.storage.tables.text import decode, read_bytes, split_lines
from oncosift.storage.tables.writing import ESCAPED

_SEPARATORS = ",\t;|"
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_HEADER_SEARCH = 200  # rows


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
    content = read_bytes(path)
    is_workbook = path.suffix.lower() in WORKBOOKS
    grid = _workbook_grid(content, path, known) if is_workbook else _text_grid(decode(content), path, known)
    grid = grid.fillna("").apply(lambda column: column.str.strip().str.replace(ESCAPED, r"\1", regex=True))
    header, body = grid.iloc[0], grid.iloc[1:]
    filled = body != ""
    comment = body.iloc[:, 0].str.startswith("#") & (filled.sum(axis=1) == 1)
    body = body[filled.any(axis=1) & ~comment & (body != header).any(axis=1)]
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
    return Table(path, body[named.index].set_axis(named.tolist(), axis=1), digest_bytes(content), problems)


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _header_place(rows: Iterable[Iterable[str]], known: Collection[str]) -> tuple[int, int]:
    """How many known names the best row has, and minus its place, so that `max` prefers earlier rows."""
    return max(((len({*map(name_key, row)} & {*known}), -place) for place, row in enumerate(rows)), default=(0, 0))


def _no_header(path: Path, known: Collection[str]) -> InputError:
    return InputError(f"{path}: no header row was found with any of the columns {', '.join(known)}")


def _text_grid(text: str, path: Path, known: Collection[str]) -> pd.DataFrame:
    lines = split_lines(text.replace("\0", ""))
    head = [line[: csv.field_size_limit()] for line in lines[:_HEADER_SEARCH]]
    places = {
        separator: _header_place(
            (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in head), known
        )
        for separator in _SEPARATORS
    }
    separator = max(places, key=places.__getitem__)
    names, first = places[separator][0], -places[separator][1]
    if not names:
        raise _no_header(path, known)
    lines = lines[first:]
    try:
        grid = pd.read_csv(
            io.StringIO("\n".join(lines)),
            sep=separator,
            names=range(max(line.count(separator) for line in lines) + 1),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        place = re.search(r"EOF inside string starting at row (\d+)", str(error))
        cause = f"row {int(place[1]) + first + 1}: a quote is never closed" if place else str(error).strip()
        raise InputError(f"{path}: {cause}") from None
    return grid.set_axis(grid.index + first + 1)


def _workbook_grid(content: bytes, path: Path, known: Collection[str]) -> pd.DataFrame:
    try:
        sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=str, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook: {error}") from None
    places = {name: _header_place(grid.head(_HEADER_SEARCH).to_numpy(), known) for name, grid in sheets.items()}
    most = max(names for names, _ in places.values())
    best = [name for name, (names, _) in places.items() if names == most]
    if not most:
        raise _no_header(path, known)
    if len(best) > 1:
        raise InputError(f"{path}: the sheets {', '.join(best)} could each be the table; keep one in the file")
    grid = sheets[best[0]].iloc[-places[best[0]][1] :]
    return grid.set_axis(grid.index + 1)
