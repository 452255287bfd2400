"""Names, numbers and yes-or-no values from text cells."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncosift.storage.tables.reading import Table

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")
NUMBER = r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|inf|infinity)"
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_GROUPED_THOUSANDS = r"[+-]?[1-9]\d{0,2}(,\d{3})+"


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(MISSING)


def one_spelling(cells: pd.Series) -> pd.Series:
    """Names that differ only in letter case or spacing, all spelt the commonest way."""
    codes, spellings = cells.factorize()
    tidy = [" ".join(unicodedata.normalize("NFC", spelling).split()) for spelling in spellings]
    chosen: dict[str, str] = {}
    for place in np.argsort(-np.bincount(codes, minlength=len(tidy)), kind="stable"):
        chosen.setdefault(tidy[place].casefold(), tidy[place])
    return pd.Series(pd.array([chosen[name.casefold()] for name in tidy], dtype=str).take(codes), cells.index)


def parse_numbers(cells: pd.Series) -> np.ndarray:
    """NaN for a cell that is missing or no number. The cells of a whole table go in together."""
    cells = cells.mask(is_missing(cells)).str.replace("−", "-")
    numeric = cells.str.fullmatch(NUMBER, case=False)
    with_comma = numeric & cells.str.contains(",", regex=False)
    # "1,234" may be either; a comma is decimal only where the table shows that it is.
    if with_comma.any():
        has_points = (numeric & cells.str.contains(".", regex=False)).any()
        # Grouping leaves the numbers under 1,000 without a comma; a fixed number of decimals leaves none.
        fixed_decimals = with_comma.sum() > max(0.95 * numeric.sum(), 50)
        if has_points or (not fixed_decimals and cells[with_comma].str.fullmatch(_GROUPED_THOUSANDS).all()):
            numeric &= ~with_comma
        cells = cells.str.replace(",", ".")
    return cells.where(numeric).astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)


def why_no_number(cell: str) -> str:
    if re.fullmatch(r"[-+−]?[\d.,]*\d,\d[\d.,]*", cell):
        return f"the comma in {cell!r} is unclear; use one decimal mark, and no grouping"
    return f"{cell!r} is not a number"


def numbers(table: Table, columns: Sequence[str], infinite: bool = False) -> np.ndarray:
    """NaN for a missing cell. Any other cell that is no number is noted as a problem."""
    cells = pd.concat([table.cells[column] for column in columns], ignore_index=True)
    values = parse_numbers(cells)
    wrong = ~is_missing(cells).to_numpy() & (np.isnan(values) if infinite else ~np.isfinite(values))
    for place, cell in cells[wrong].items():
        column, position = divmod(place, len(table.cells))
        row = table.cells.index[position]
        table.problems.append((row, f"row {row}, column '{columns[column]}': {why_no_number(cell)}"))
    return values.reshape(len(columns), -1).T


def yes_or_no(table: Table, column: str, default: bool) -> pd.Series:
    if column not in table.cells:
        return pd.Series(default, table.cells.index)
    cells = table.cells[column]
    values = cells.str.lower().map(_TRUTH)
    table.complain(values.isna() & ~is_missing(cells), column, "{} is neither true nor false")
    return values.fillna(default).astype(bool)
