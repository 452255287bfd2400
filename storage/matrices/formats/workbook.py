"""A sheet of an Excel or OpenDocument workbook."""

from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.grid import Grid, is_header, table_start
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix, check_size

_SMALL_SHEET = 0.1  # of the largest one's cells: notes, or a sample table


def sheet_rows(path: Path, layer: str | None = None) -> list[list[str]]:
    """The named sheet as text; without a name, the one sheet that is much larger than the rest."""
    try:
        workbook = CalamineWorkbook.from_path(path)
        sheets = {name: workbook.get_sheet_by_name(name) for name in workbook.sheet_names}
    except (CalamineError, OSError) as error:
        raise InputError(f"{path} is not a readable workbook: {error}") from None
    sizes = {name: sheet.height * sheet.width for name, sheet in sheets.items()}
    large = [name for name, size in sizes.items() if size >= _SMALL_SHEET * max(sizes.values())]
    chosen = layer or (large[0] if len(large) == 1 else None)
    if chosen not in sheets:
        raise InputError(f"{path} has the sheets {', '.join(sheets)}; name one with --layer")
    check_size(path, sheets[chosen].height, sheets[chosen].width)
    rows = sheets[chosen].to_python(skip_empty_area=False)
    return [[str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


def read(path: Path, hints: Hints) -> Matrix:
    numbered = [(number, row) for number, row in enumerate(sheet_rows(path, hints.layer), 1) if any(row)]
    rows = [row for _, row in numbered]
    start = table_start(rows, len(rows[0])) if rows else None
    if start is None or start + 1 == len(rows):
        raise InputError(f"{path} holds no table of numbers")
    heads = None
    if hints.label == "header" or is_header(rows[start], rows[start + 1 :]):
        heads, start = [head.strip() for head in rows[start]], start + 1
    height, width = len(rows) - start, len(rows[0])
    cells = pd.Series([*chain.from_iterable(zip(*rows[start:], strict=True))], dtype=str)
    text = {place: cells.iloc[place * height : (place + 1) * height] for place in range(width)}
    lines = np.array([number for number, _ in numbered[start:]])
    return interpret(Grid.of(path, heads, np.empty((width, height)), text, lines), hints, Known())
