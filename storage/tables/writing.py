"""Tab-separated tables in which text stays text when a spreadsheet opens them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from oncosift.storage.secrets import without_tokens
from oncosift.storage.tables.threads import in_threads

_FORMULA = r"'*[=+\-@]"
_ESCAPED = f"^'({_FORMULA})"  # what our reader undoes
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_DIGITS = 7
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])
_PIECE_CELLS = 1 << 20


def tsv(frame: pd.DataFrame) -> bytes:
    """Numbers have seven significant digits, a missing value is an empty cell, and a URL loses its token."""
    heads = pa.table([[head] for head in _escaped(pd.Series(frame.columns))], [*map(str, frame)])
    step = max(_PIECE_CELLS // frame.shape[1], 1024)
    pieces = in_threads(lambda start: _lines(_as_arrow(frame.iloc[start : start + step])), range(0, len(frame), step))
    return b"".join([_lines(heads), *pieces])


def unescaped(cells: pd.Series) -> pd.Series:
    return cells.str.replace(_ESCAPED, r"\1", regex=True) if cells.str.startswith("'").any() else cells


def _escaped(cells: pd.Series) -> pd.Series:
    """An apostrophe goes before what a spreadsheet would run as a formula."""
    cells = without_tokens(cells.astype(str))
    risky = cells.str.match(_FORMULA)
    return cells.mask(risky & ~cells.str.fullmatch(_NUMBER), "'" + cells) if risky.any() else cells


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.table([_column(cells) for _, cells in frame.items()], [*map(str, frame)])


def _column(cells: pd.Series) -> pa.Array:
    match cells.dtype.kind:
        case "f":
            return pa.array(_rounded(cells.to_numpy(np.float64, na_value=np.nan)), from_pandas=True)
        case "b":
            return pc.if_else(pa.array(cells), "True", "False")
        case "i" | "u":
            return pa.array(cells)
    return pa.array(_escaped(cells))


def _rounded(values: np.ndarray) -> np.ndarray:
    """The doubles nearest to the short decimals, which Arrow then prints as such."""
    with np.errstate(all="ignore"):
        decimals = _DIGITS - 1 - np.floor(np.log10(np.abs(values)))
        exact = (decimals >= 0) & (decimals < len(_EXACT_POWERS))
        scale = _EXACT_POWERS[np.where(exact, decimals, 0).astype(int)]
        rounded = np.round(values * scale) / scale
    extreme = ~exact & np.isfinite(decimals)
    rounded[extreme] = [float(f"{value:.{_DIGITS}g}") for value in values[extreme].tolist()]
    return rounded


def _lines(table: pa.Table) -> pa.Buffer:
    """Arrow quotes all text or none. Without quotes, `cut` and `awk` can read the table."""

    def written(quoting: str) -> pa.Buffer:
        file = pa.BufferOutputStream()
        arrow_csv.write_csv(
            table, file, arrow_csv.WriteOptions(include_header=False, delimiter="\t", quoting_style=quoting)
        )
        return file.getvalue()

    try:
        return written("none")
    except pa.ArrowInvalid:  # some cell needs them: halve the rows until only its own is quoted
        half = len(table) // 2
        return b"".join([_lines(table[:half]), _lines(table[half:])]) if half else written("needed")
