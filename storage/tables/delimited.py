"""Delimited text: its separator, its cells, and its numbers in pieces."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from oncosift.storage.digests import digest_bytes
from oncosift.storage.errors import InputError
from oncosift.storage.tables.cells import MISSING, is_number
from oncosift.storage.tables.pieces import TOP_ROWS, Piece, Row, Skipped, header_place
from oncosift.storage.tables.text import plain_lines
from oncosift.storage.tables.threads import in_threads, thread_count

COMMENT = ("#", "!", "^")
_SEPARATORS = "\t;,|"  # the less likely to stand within a cell, the earlier
_TOP_BYTES, _LEAST_TOP_ROWS = 2 << 20, 24
_SNIFFED_CELLS = 50
_BLOCK_BYTES = 16 << 20
_PIECE_BYTES, _LEAST_PIECE_ROWS = 8 << 20, 256
_CONTENT = re.compile(rb'[^\t;,| "]')
_QUOTED = re.compile(rb'(?<![^\t;,|\n])"(?:[^"\t]|"")*+"(?![^\t;,|\n])')
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())} | {"NaN"})


class Line(NamedTuple):
    number: int
    text: str
    start: int  # in bytes
    stop: int


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else line.split(separator)
    try:
        return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


class _Evidence(NamedTuple):
    """For one separator. The fields are compared in this order."""

    known_headers: int
    even_rows: int
    share_of_numbers: float


def find_separator(lines: list[str], known: Collection[str] = ()) -> str:
    """The separator that shows the most `known` headers, or else the longest run of equally wide rows."""
    lines = [line for line in lines if not line.lstrip('"').startswith(COMMENT)] or lines
    found = {
        separator: evidence
        for separator in _SEPARATORS
        if any(separator in line for line in lines) and (evidence := _evidence(lines, separator, known))
    }
    best = max(found, key=found.__getitem__, default=None)
    # No cell holds a bare tab, however regular the commas within the cells may be.
    if best and "\t" in found and not found[best].known_headers and 2 * found["\t"].even_rows > found[best].even_rows:
        return "\t"
    if known:
        return best or next((s for s in _SEPARATORS if header_place((split(x, s) for x in lines), known)[0]), ",")
    spaces = _evidence(lines, " ", ())
    if spaces is None:
        return best or "\t"
    if best is None:
        return " " if spaces.share_of_numbers or 2 * spaces.even_rows > len(lines) else "\t"
    beside_decimal_commas = best in ",|" and spaces.share_of_numbers > max(found[best].share_of_numbers, 0.6)
    return " " if beside_decimal_commas and spaces.even_rows >= found[best].even_rows else best


def _evidence(lines: list[str], separator: str, known: Collection[str]) -> _Evidence | None:
    """None if the separator splits only a title or the odd cell."""
    rows = [split(line, separator) for line in lines]
    widths = [len(row) for row in rows]
    first = next((place for place, width in enumerate(widths) if width > 1), None)
    if first is None:
        return None
    known_headers = header_place(rows, known)[0] if known else 0
    if known_headers < 2 and 2 * sum(width > 1 for width in widths[first:]) <= len(widths) - first:
        return None
    longest, last, start = 0, rows[first], 0
    for width, run in groupby(widths):
        length = len([*run])
        short_header = start > 0 and widths[start - 1] == width - 1 > 1  # as R writes it
        if width > 1 and length + short_header > longest:
            longest, last = length + short_header, rows[start + length - 1]
        start += length
    cells = last[-_SNIFFED_CELLS:]
    return _Evidence(known_headers, longest, sum(map(is_number, cells)) / len(cells))


@dataclass(frozen=True)
class DelimitedText:
    """A file's text, or the part of it between two offsets, as a table."""

    path: Path
    raw: bytes
    content: bytes  # UTF-8, with line feeds
    known: Collection[str]
    start: int
    stop: int
    first_number: int = 1

    @classmethod
    def of(cls, path: Path, raw: bytes, known: Collection[str] = ()) -> "DelimitedText":
        content = plain_lines(raw)
        return cls(path, raw, content, known, 0, len(content))

    def lines(self) -> Iterator[Line]:
        """Those that hold more than separators."""
        start, number = self.start, self.first_number
        while start < self.stop:
            stop = self.content.index(b"\n", start) + 1
            if _CONTENT.search(self.content, start, stop - 1):
                yield Line(number, self.content[start : stop - 1].decode(), start, stop)
            start, number = stop, number + 1

    def after(self, line: Line) -> "DelimitedText":
        return replace(self, start=line.stop, first_number=line.number + 1)

    def before(self, line: Line) -> "DelimitedText":
        return replace(self, stop=line.start)

    def find(self, marker: str) -> Line | None:
        """The first line that holds `marker`."""
        place = self.content.find(marker.encode(), self.start, self.stop)
        if place < 0:
            return None
        start = self.content.rfind(b"\n", 0, place) + 1
        number = self.first_number + self.content.count(b"\n", self.start, start)
        return next(replace(self, start=start, first_number=number).lines())

    def with_rows_on_one_line(self) -> "DelimitedText":
        """A line break within a quoted cell becomes a space, so that each line is a row, as `pieces` needs."""
        if b'"' not in self.content or not any(line.count(b'"') % 2 for line in io.BytesIO(self.content)):
            return self
        content = _QUOTED.sub(lambda cell: cell[0].replace(b"\n", b" "), self.content)
        return replace(self, content=content)

    def has_row_of(self, width: int) -> bool:
        """Whether two lines, a header and one more, have this many cells."""
        full = (line for line in self.lines() if len(split(line.text, self.separator)) == width)
        return len([*islice(full, 2)]) == 2

    def padded(self, start: int, width: int) -> "DelimitedText":
        """With empty cells added to the short rows from `top[start]` on. A last line without its end may be cut off."""
        offset, mark = self.top_lines[start].start, self.separator.encode()
        lines = self.content[offset : self.stop - 1].split(b"\n")
        for place, line in enumerate(lines[: None if self.raw.endswith((b"\n", b"\r", b"\0")) else -1]):
            if mark in line:
                lines[place] = line + mark * (width - len(split(line.decode(), self.separator)))
        content = self.content[:offset] + b"\n".join([*lines, b""])
        return replace(self, content=content, stop=len(content))

    @cached_property
    def top_lines(self) -> list[Line]:
        lines: list[Line] = []
        for line in self.lines():
            if len(lines) == TOP_ROWS or (len(lines) >= _LEAST_TOP_ROWS and line.start - self.start > _TOP_BYTES):
                break
            lines.append(line)
        return lines

    @cached_property
    def separator(self) -> str:
        return find_separator([line.text for line in self.top_lines], self.known)

    @cached_property
    def top(self) -> list[Row]:
        return [Row(line.number, split(line.text, self.separator)) for line in self.top_lines]

    @cached_property
    def height(self) -> int:
        return int(np.count_nonzero(np.frombuffer(self.content, np.uint8)[self.start : self.stop] == ord("\n")))

    @property
    def digest(self) -> str:
        return digest_bytes(self.raw)

    def cells(self, start: int) -> pd.DataFrame:
        first, separator = self.top_lines[start], self.separator
        content, offset = self.content[: self.stop], first.start
        if separator == " ":
            content, offset, separator = b"\n".join(map(_with_tabs, content[offset:].split(b"\n"))), 0, "\t"
        cells = _even_cells(content, offset, separator, len(self.top[start].cells))
        try:
            cells = _ragged_cells(content[offset:], separator) if cells is None else cells
        except pd.errors.ParserError as error:
            place = re.search(r"EOF inside string starting at row (\d+)", str(error))
            cause = f"row {int(place[1]) + first.number}: a quote is never closed" if place else str(error).strip()
            raise InputError(f"{self.path}: {cause}") from None
        if not isinstance(cells.index, pd.RangeIndex):  # pandas takes the cells beyond every line's width for names
            raise InputError(f"{self.path}: row {first.number}: a quote is not closed on its line")
        return cells.set_axis(cells.index + first.number)

    def pieces(self, start: int, width: int, as_text: Collection[int]) -> Iterator[Piece]:
        first = self.top_lines[start]
        size = max(_PIECE_BYTES, _LEAST_PIECE_ROWS * (first.stop - first.start))
        # Equal pieces, so that none is too small to show what its commas mean.
        cuts = np.linspace(first.start, self.stop, 2 + (self.stop - first.start) // size).astype(int)[1:]
        spans = [*pairwise([first.start, *sorted({self.content.index(b"\n", cut - 1) + 1 for cut in cuts})])]
        header = self.top_lines[start - 1].text.encode() if start else None
        number = first.number
        for place in range(0, len(spans), thread_count()):
            blocks = []
            for begin, end in spans[place : place + thread_count()]:
                lines = self.content[begin : end - 1].split(b"\n")
                blocks.append(dict(enumerate(lines, number)))
                number += len(lines)
            yield from in_threads(partial(self._piece, width, as_text, header), blocks)

    def _piece(self, width: int, as_text: Collection[int], header: bytes | None, lines: dict[int, bytes]) -> Piece:
        """The columns outside `as_text` are parsed as numbers. If one is not, the piece is read again as text."""
        skipped: list[Skipped] = []
        rows = {}
        for number, line in lines.items():
            if line == header or not _CONTENT.search(line):
                continue
            if self.separator.encode() not in line:
                skipped.append((line.decode()[:60], number, "not a row of the table", "it has a single cell"))
            else:
                rows[number] = _with_tabs(line) if self.separator == " " else line
        values, separator = np.empty((width, len(rows))), self.separator.replace(" ", "\t")
        for unparsed in (sorted(as_text), [*range(width)]):
            try:
                text = _parse([*rows.values()], separator, unparsed, values) if rows else {}
            except pa.ArrowInvalid as error:
                failure = error
            else:
                return replace(Piece.of(np.array([*rows], int), values, text, as_text), skipped=skipped)
        for number, row in rows.items():
            if (count := len(split(row.decode(), separator))) != width:
                cause = ""
                if row.count(b'"') % 2:
                    cause = "; a quote is not closed on its line"
                elif count < width and number == max(rows):
                    cause = "; is the file cut short?"
                raise InputError(f"{self.path}: row {number} has {count} cells, and the others have {width}{cause}")
        raise InputError(f"{self.path}: {failure}")


def _with_tabs(line: bytes) -> bytes:
    return "\t".join(split(line.decode(), " ")).encode()


def _parse(rows: list[bytes], separator: str, unparsed: list[int], values: np.ndarray) -> dict[int, pd.Series]:
    """Returns the `unparsed` columns as text, and fills in the other columns of `values`."""
    numeric = np.setdiff1d(np.arange(len(values)), unparsed)
    types = {str(place): pa.float64() for place in range(len(values))} | {str(place): pa.string() for place in unparsed}
    content = b"\n".join([*rows, b""])
    table = arrow_csv.read_csv(
        pa.py_buffer(content),
        arrow_csv.ReadOptions(column_names=[*types], block_size=len(content) + 1, use_threads=False),
        arrow_csv.ParseOptions(delimiter=separator),
        arrow_csv.ConvertOptions(column_types=types, null_values=_NULLS),
    )
    if table.num_rows != len(rows):
        raise pa.ArrowInvalid("a cell holds a line break")
    if len(numeric):
        tensor = table.select(numeric.tolist()).to_batches()[0].to_tensor(null_to_nan=True, row_major=False)
        values[numeric] = tensor.to_numpy().T
    return {place: pd.Series(pd.array(table[place], dtype=str)) for place in unparsed}


def _even_cells(content: bytes, start: int, separator: str, width: int) -> pd.DataFrame | None:
    """Arrow is twenty times as fast as pandas, but takes only rows of one width, without spaces before quotes."""
    quoted, types = b'"' in content, dict.fromkeys(map(str, range(width)), pa.large_string())
    if quoted and b' "' in content:
        return None
    with suppress(pa.ArrowInvalid):
        table = arrow_csv.read_csv(
            pa.py_buffer(content)[start:],
            arrow_csv.ReadOptions(column_names=[*types], block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=types, check_utf8=False),
        )
        if not table[-1][-1].as_py().endswith("\n"):  # as after a quote that is never closed
            return table.to_pandas().set_axis(range(width), axis=1)
    return None


def _ragged_cells(content: bytes, separator: str) -> pd.DataFrame:
    width = max(line.count(separator.encode()) for line in io.BytesIO(content)) + 1
    options = {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    return pd.read_csv(io.BytesIO(content), sep=separator, names=range(width), dtype=str, **options)
