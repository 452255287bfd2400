"""A pandas DataFrame as a table."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from oncosift.storage.digests import digest_bytes, digest_values
from oncosift.storage.tables.pieces import Piece, Row

_TOP_ROWS = 8  # a frame has no title to search past


@dataclass(frozen=True)
class Frame:
    path: Path
    frame: pd.DataFrame
    has_row_names: bool

    @classmethod
    def of(cls, path: Path, value: pd.DataFrame | pd.Series) -> "Frame":
        """An index that names the rows becomes the first column."""
        frame = value.to_frame() if value.ndim == 1 else value
        only_counts = frame.index.name is None and frame.index.dtype.kind in "iu"
        if only_counts or frame.index.name in frame.columns:
            return cls(path, frame.reset_index(drop=True), False)
        names = [name or "" for name in frame.index.names]
        return cls(path, frame.reset_index(names=names, allow_duplicates=True), True)

    @cached_property
    def top(self) -> list[Row]:
        rows = [self.frame.columns, *self.frame.head(_TOP_ROWS).to_numpy(object, na_value="")]
        return [Row(number, [*map(str, row)]) for number, row in enumerate(rows, 1)]

    @property
    def height(self) -> int:
        return len(self.frame) + 1

    @property
    def digest(self) -> str:
        rows = pd.util.hash_pandas_object(self.frame, index=False).to_numpy()
        return digest_values(self.top[0].cells, digest_bytes(rows.tobytes()))

    def cells(self, start: int) -> pd.DataFrame:
        columns = [
            pd.concat([pd.Series([header], dtype=str), _text(self.frame.iloc[:, place])], ignore_index=True)
            for place, header in enumerate(self.top[0].cells)
        ]
        return pd.concat(columns, axis=1).set_axis(range(1, self.height + 1)).iloc[start:]

    def pieces(self, start: int, width: int, as_text: Collection[int]) -> Iterator[Piece]:
        body = self.frame.iloc[start - 1 :]
        numeric = np.array([dtype.kind in "iuf" for dtype in body.dtypes])
        numeric[[*as_text]] = False
        values = np.empty((width, len(body)))
        values[numeric] = body.loc[:, numeric].to_numpy(np.float64, na_value=np.nan).T
        unparsed = {place: _text(body.iloc[:, place]) for place in np.flatnonzero(~numeric).tolist()}
        yield Piece.of(np.arange(len(body)) + start, values, unparsed, as_text)


def _text(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iuf":  # Arrow prints numbers ten times as fast
        return pd.Series(pd.array(pa.array(column).cast(pa.large_string()), dtype=str)).fillna("")
    return column.astype(str).fillna("")
