"""Credentials, kept out of whatever is logged or recorded."""

import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_IN_URLS = (
    (re.compile(r"(?<=://)[^/\s@\"'<>]+(?=@)"), "***"),
    (re.compile(r"(://[^\s\"'<>?]+?(?:\?|#(?=\w+=)))[^\s\"'<>\\]+"), r"\1***"),  # a signed URL's query is its key
)
_SECRET_NAME = re.compile(r"(AWS|AZURE|GOOGLE|FSSPEC|HF)_.*(SECRET|TOKEN|PASSWORD|KEY)")
_SHORTEST = 8


def scrubbed(text: str) -> str:
    for pattern, replacement in _IN_URLS:
        text = pattern.sub(replacement, text)
    for name, value in os.environ.items():
        if _SECRET_NAME.match(name) and len(value) >= _SHORTEST:
            text = text.replace(value, "***")
    return text


def without_tokens(cells: "pd.Series") -> "pd.Series":
    """Text cells, with the credentials in any URL among them replaced."""
    urls = cells.str.contains("://", regex=False, na=False)
    if not urls.any():
        return cells
    cells = cells.copy()
    # All at once, joined by a control character at which every pattern stops.
    cells[urls] = scrubbed("\x1f".join(cells[urls].str.replace("\x1f", ""))).split("\x1f")
    return cells
