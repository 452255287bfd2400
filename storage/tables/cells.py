"""Names, numbers and yes-or-no values from text cells."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oncosift.storage.tables.threads import in_threads

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")
NUMBER = r"[+-]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?|inf|infinity)"
# What instruments and their software write for a value that they could not measure.
_UNMEASURED = (*MISSING, "nd", "n.d.", "n.a.", "bdl", "<lod", "<loq", "filtered", "undetermined", "-inf", ".", "--")
_NUMBER = re.compile(NUMBER, re.I)
_GROUPED_THOUSANDS = r"[+-]?[1-9]\d{0,2}(,\d{3})+"


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(MISSING)


def is_unmeasured(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(_UNMEASURED)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip().replace("−", "-")))


def is_word(cell: str) -> bool:
    return cell.strip().lower() not in _UNMEASURED and not is_number(cell)


def recoded(cells: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Categories, from what `convert` makes of the distinct cells. It gets them with the commonest first."""
    codes, distinct = cells.factorize()
    order = np.argsort(-np.bincount(codes, minlength=len(distinct)), kind="stable")
    merged, names = convert(pd.Series(distinct[order], order, str)).astype(str).sort_index().factorize(sort=True)
    return pd.Series(pd.Categorical.from_codes(merged[codes], names), cells.index)


def first_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case or spacing, all spelt like the first of them."""
    chosen: dict[str, str] = {}
    tidy = (" ".join(unicodedata.normalize("NFC", name).split()) for name in names.tolist())
    return pd.Series([chosen.setdefault(name.casefold(), name) for name in tidy], names.index, str)


def one_spelling(cells: pd.Series) -> pd.Series:
    """Each name in its commonest spelling."""
    return recoded(cells, first_spelling).astype(str)


def parse_numbers(cells: pd.Series) -> np.ndarray:
    """NaN for a cell that is missing or no number. The cells of a whole table go in together."""
    with suppress(pa.ArrowInvalid):  # nearly always they are plain numbers, or empty
        return np.concatenate([np.empty(0), *in_threads(_plain_numbers, pa.table([cells], [""])[0].chunks)])
    values, may_be_number = np.full(len(cells), np.nan), cells.str.match(r"[-+−.,\d]|(?i:inf)").to_numpy(bool)
    values[may_be_number] = _typed_numbers(cells[may_be_number])
    return values


def _typed_numbers(cells: pd.Series) -> np.ndarray:
    cells = cells.str.replace("−", "-")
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


def _plain_numbers(cells: pa.Array) -> np.ndarray:
    empty = pc.equal(cells, "")
    given = pc.if_else(empty, None, cells) if empty.true_count else cells
    return given.cast(pa.float64()).to_numpy(zero_copy_only=False)


def why_no_number(cell: str) -> str:
    if re.fullmatch(r"[-+−]?[\d.,]*\d,\d[\d.,]*", cell):
        return f"the comma in {cell!r} is unclear; use one decimal mark, and no grouping"
    return f"{cell!r} is not a number"
