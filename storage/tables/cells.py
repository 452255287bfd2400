"""Names, numbers and yes-or-no values from text cells."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oncosift.storage.tables.reading import Table

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_GROUPED_THOUSANDS = r"[+-]?[1-9]\d{0,2}(,\d{3})+"


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(_MISSING)


def one_spelling(cells: pd.Series) -> pd.Series:
    """Names that differ only in letter case or spacing, all spelt the commonest way."""
    codes, spellings = cells.factorize()
    tidy = [" ".join(spelling.split()) for spelling in spellings]
    chosen: dict[str, str] = {}
    for place in np.argsort(-np.bincount(codes, minlength=len(tidy)), kind="stable"):
        chosen.setdefault(tidy[place].casefold(), tidy[place])
    return pd.Series(pd.array([chosen[name.casefold()] for name in tidy], dtype=str).take(codes), cells.index)


def numbers(table: Table, columns: Sequence[str], infinite: bool = False) -> np.ndarray:
    """NaN for a missing cell. Any other cell that is no number is noted as a problem."""
    cells = pd.concat([table.cells[column] for column in columns], ignore_index=True)
    cells = cells.mask(is_missing(cells)).str.replace("−", "-")
    commas = cells[cells.str.contains(",", regex=False)]
    # "1,234" may be either; a comma is decimal only where the table shows that it is.
    if not commas.str.fullmatch(_GROUPED_THOUSANDS).all() and not cells.str.contains(".", regex=False).any():
        cells = cells.str.replace(",", ".")
    try:
        values = cells.astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)
    except ValueError:
        values = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64)
    wrong = (cells.notna().to_numpy() & (np.isnan(values) if infinite else ~np.isfinite(values))).reshape(
        len(columns), -1
    )
    for place in wrong.any(axis=1).nonzero()[0]:
        column, rows = columns[place], pd.Series(wrong[place], table.cells.index)
        comma = table.cells[column].str.contains(",", regex=False)
        table.complain(rows & ~comma, column, "{} is not a number")
        table.complain(rows & comma, column, "the comma in {} is unclear; use one decimal mark, and no grouping")
    return values.reshape(len(columns), -1).T


def yes_or_no(table: Table, column: str, default: bool) -> pd.Series:
    if column not in table.cells:
        return pd.Series(default, table.cells.index)
    cells = table.cells[column]
    values = cells.str.lower().map(_TRUTH)
    table.complain(values.isna() & ~is_missing(cells), column, "{} is neither true nor false")
    return values.fillna(default).astype(bool)
