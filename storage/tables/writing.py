"""Tab-separated tables in which text stays text when a spreadsheet opens them."""

import pandas as pd

_FORMULA = r"'*[=+\-@]"
ESCAPED = f"^'({_FORMULA})"  # what our reader undoes
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"


def _as_text(cells: pd.Series) -> pd.Series:
    """An apostrophe goes before what a spreadsheet would run as a formula."""
    cells = cells.astype(str)
    risky = cells.str.match(_FORMULA) & ~cells.str.fullmatch(_NUMBER)
    return cells.mask(risky, "'" + cells)


def tsv(frame: pd.DataFrame) -> str:
    """Numbers have seven significant digits, and a missing value is an empty cell."""
    safe = pd.DataFrame(
        {name: cells if cells.dtype.kind in "biuf" else _as_text(cells) for name, cells in frame.items()}
    )
    header = _as_text(pd.Series(frame.columns)).tolist()
    return str(safe.to_csv(sep="\t", index=False, header=header, float_format="%.7g", lineterminator="\n"))
