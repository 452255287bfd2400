"""A sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from oncosift.storage.digests import digest_bytes
from oncosift.storage.errors import InputError
from oncosift.storage.tables.pieces import TOP_ROWS, Piece, Row, header_place

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_SMALL_SHEET = 0.1  # of the largest one's cells: notes, or a sample table
_MOST_CELLS = 200_000_000
_FIRST_REAL_DATE = datetime(1990, 1, 1)  # a later one may be a decimal that the spreadsheet took for a day and month


@dataclass(frozen=True)
class Worksheet:
    path: Path
    raw: bytes
    rows: dict[int, list[Any]]  # those that hold anything, by number

    @classmethod
    def of(cls, path: Path, raw: bytes, known: Collection[str], name: str | None) -> "Worksheet":
        """The named sheet; else the one with the `known` headers, or the one that is much larger than the rest."""
        try:
            workbook = CalamineWorkbook.from_filelike(io.BytesIO(raw))
            sheets = {title: workbook.get_sheet_by_name(title) for title in workbook.sheet_names}
        except (CalamineError, OSError) as error:
            raise InputError(f"{path} is not a readable workbook: {error}") from None
        if known:
            tops = {title: sheet.to_python(nrows=TOP_ROWS) for title, sheet in sheets.items()}
            found = {title: header_place((map(str, row) for row in top), known)[0] for title, top in tops.items()}
            best = [title for title, count in found.items() if count == max(found.values())]
            if len(best) > 1 and found[best[0]]:
                raise InputError(f"{path}: the sheets {', '.join(best)} could each be the table; keep one in the file")
            name = best[0]
        elif name is None or len(sheets) == 1:
            sizes = {title: sheet.height * sheet.width for title, sheet in sheets.items()}
            large = [title for title, size in sizes.items() if size >= _SMALL_SHEET * max(sizes.values())]
            name = large[0] if len(large) == 1 else None
        if name not in sheets:
            raise InputError(f"{path} has the sheets {', '.join(sheets)}; name one with --layer")
        if sheets[name].height * sheets[name].width > _MOST_CELLS:
            raise InputError(f"{path}: the sheet {name} has over {_MOST_CELLS:,} cells, the limit for a workbook")
        rows = enumerate(sheets[name].to_python(skip_empty_area=False), 1)
        return cls(path, raw, {number: row for number, row in rows if row.count("") < len(row)})

    @cached_property
    def top(self) -> list[Row]:
        return [Row(number, [*map(_text, self.rows[number])]) for number in [*self.rows][:TOP_ROWS]]

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def digest(self) -> str:
        return digest_bytes(self.raw)

    def cells(self, start: int) -> pd.DataFrame:
        numbers = [*self.rows][start:]
        return pd.DataFrame([[*map(_text, self.rows[number])] for number in numbers], numbers, dtype=str)

    def pieces(self, start: int, width: int, as_text: Collection[int]) -> Iterator[Piece]:
        header = self.rows[self.top[start - 1].number] if start else None
        numbers = [number for number in [*self.rows][start:] if self.rows[number] != header]
        values, unparsed = np.empty((width, len(numbers))), {}
        for place, column in enumerate(zip(*(self.rows[number] for number in numbers), strict=True)):
            kinds = [type(cell) for cell in column]
            numeric = kinds.count(float) + kinds.count(int)
            if numeric == len(column) and place not in as_text:
                values[place] = column
            elif 2 * numeric > len(column) and place:
                unparsed[place] = pd.Series([_text(self._unstyled(cell)) for cell in column], dtype=str)
            else:
                unparsed[place] = pd.Series([*map(_text, column)], dtype=str)
        yield Piece.of(np.array(numbers), values, unparsed, as_text)

    def _unstyled(self, cell: Any) -> Any:
        """The number behind a cell that is only styled as a date or time."""
        if isinstance(cell, time):
            cell = datetime.combine(date.min, cell) - datetime.min
        if isinstance(cell, timedelta):
            return cell / timedelta(days=1)
        if not isinstance(cell, date):
            return cell
        moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        if moment >= _FIRST_REAL_DATE or (moment.year >= 1904 and self._counts_from_1904 is None):
            return cell
        if self._counts_from_1904:
            return (moment - datetime(1904, 1, 1)) / timedelta(days=1)
        day_zero = datetime(1899, 12, 31 if moment < datetime(1900, 3, 1) else 30)  # Excel has a 29 February 1900
        return (moment - day_zero) / timedelta(days=1)

    @cached_property
    def _counts_from_1904(self) -> bool | None:
        """None where the file is no xlsx, and does not say."""
        with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(self.raw)) as archive:
            return bool(re.search(rb'date1904="(1|true)"', archive.read("xl/workbook.xml")))
        return None


def _text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
