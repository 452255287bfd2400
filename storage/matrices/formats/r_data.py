"""R's RDS and RData files: a matrix or data frame, alone or in a list, a DGEList or an ExpressionSet."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import rdata
import xarray as xr
from scipy import sparse

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.formats import plain
from oncosift.storage.matrices.matrix import Hints, Matrix, as_text, check_size
from oncosift.storage.tables.frames import Frame
from oncosift.storage.tables.text import read_bytes

_USUAL = ("counts", "exprs", "E")  # of edgeR, Biobase and limma, whose genes are rows
_DEEPEST = 5


def _load(path: Path) -> dict[str, pd.DataFrame]:
    content = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = rdata.parser.parse_data(content, extension=".rds" if ".rds" in path.name.lower() else ".rda")
            saved = rdata.conversion.convert(parsed, default_encoding="utf-8")
            return dict(_tables("the table", saved))
    except (MemoryError, InputError):
        raise
    except Exception as error:  # the parser has no exception of its own
        raise InputError(
            f"{path} is truncated, damaged or an R object that is not read ({error}); "
            "in R, save its matrix alone with saveRDS"
        ) from None


def read_frame(path: Path) -> Frame:
    """A file's only data frame, such as a sample table."""
    tables = _load(path)
    if len(tables) != 1:
        raise InputError(f"{path} must hold one data frame, and holds {len(tables)}")
    return Frame.of(path, *tables.values())


def read(path: Path, hints: Hints) -> Matrix:
    tables = _load(path)
    matrices = {
        name: table for name, table in tables.items() if 2 * table.select_dtypes("number").shape[1] > table.shape[1]
    }
    largest = max((table.size for table in matrices.values()), default=0)
    large = [name for name, table in matrices.items() if 10 * table.size > largest]
    usual = [name for name in large if name.rpartition("$")[2] in _USUAL]
    chosen = hints.layer or next((names[0] for names in (usual, large) if len(names) == 1), None)
    if chosen not in matrices:
        if not matrices:
            raise InputError(f"{path} holds no matrix or data frame of numbers; in R, save one with saveRDS")
        raise InputError(f"{path} has the matrices {', '.join(matrices)}; name one with --layer")
    table = matrices[chosen]
    check_size(path, *table.shape)
    described = [other for other in tables.values() if other.index.equals(table.columns) and other is not table]
    if chosen in usual or described:
        hints = replace(hints, genes_in=hints.genes_in or "rows")
    matrix = plain.read(Frame.of(path, table), hints)
    if described and hints.genes_in == "rows" and table.columns.is_unique:
        matrix.samples = as_text(described[0]).reindex(matrix.samples.index).fillna("")
    return matrix


def _tables(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, pd.DataFrame]]:
    """Every matrix and data frame within an object, named as R would reach it."""
    if isinstance(value, pd.DataFrame):
        numbered_rows = value.index.astype(str).equals(pd.RangeIndex(1, len(value) + 1).astype(str))
        yield name, value.reset_index(drop=True) if numbered_rows else value
    elif isinstance(value, xr.DataArray) and value.ndim == 2 and value.dtype.kind in "iuf":
        yield name, value.to_pandas().rename_axis(index=None, columns=None)
    elif isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "iuf":
        yield name, pd.DataFrame(np.ma.filled(value.astype(float), np.nan))
    elif isinstance(value, SimpleNamespace) and {"i", "p", "x", "Dim"} <= vars(value).keys():  # a dgCMatrix
        check_size(Path(name), *map(int, value.Dim))
        dense = sparse.csc_array((value.x, value.i, value.p), shape=tuple(value.Dim)).toarray()
        yield name, pd.DataFrame(dense, *value.Dimnames)
    elif isinstance(value, Mapping | SimpleNamespace) and depth < _DEEPEST:
        for key, item in (value if isinstance(value, Mapping) else vars(value)).items():
            if not str(key).startswith("."):
                yield from _tables(f"{name}${key}" if depth else str(key), item, depth + 1)
