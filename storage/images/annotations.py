"""The columns that say what an image shows. Sheets, feature tables and score tables share them."""

import pandas as pd

from oncosift.storage.tables.cells import is_missing, one_spelling
from oncosift.storage.tables.reading import Table

NAMES = ("protein", "antibody", "tissue", "cancer", "patient")
COLUMNS = ("image", *NAMES, "condition", "mask", "locations")
_CONDITIONS = {
    "normal": "normal",
    "healthy": "normal",
    "cancer": "cancer",
    "tumour": "cancer",
    "tumor": "cancer",
}


def read_annotations(table: Table) -> pd.DataFrame:
    """Every annotation in one spelling, and "" where it is not given. Problems are noted on the table."""
    table.require("protein")
    found = pd.DataFrame({name: optional_names(table, name) for name in NAMES})
    if "protein" in table.cells:
        found["protein"] = one_spelling(table.cells["protein"])
        table.complain(found["protein"] == "", "protein", "it is empty")
    found["condition"] = _conditions(table, found["cancer"])
    found["locations"] = _locations(_optional(table, "locations"))
    return found


def optional_names(table: Table, column: str) -> pd.Series:
    return one_spelling(_optional(table, column))


def _optional(table: Table, column: str) -> pd.Series:
    if column not in table.cells:
        return pd.Series("", table.cells.index, dtype=str)
    return table.cells[column].mask(is_missing(table.cells[column]), "")


def _conditions(table: Table, cancers: pd.Series) -> pd.Series:
    typed = _optional(table, "condition").str.lower()
    if (typed == "").all():
        typed = typed.mask(cancers.str.lower().map(_CONDITIONS).eq("normal") | (cancers == ""), "normal")
    conditions = typed.mask((typed == "") & (cancers != ""), "cancer").map(_CONDITIONS)
    if conditions.isna().any():
        table.complain(conditions.isna(), "condition", "{} is neither normal nor cancer")
    return conditions.astype(str)


def _locations(cells: pd.Series) -> pd.Series:
    codes, distinct = cells.factorize()
    names = pd.Series(distinct).str.split(r"[;,|]", regex=True).explode().astype(str).str.strip()
    joined = one_spelling(names).groupby(level=0).agg(lambda own: ";".join(sorted({*own} - {""}, key=str.casefold)))
    return pd.Series(joined.astype(str).array.take(codes), cells.index)
