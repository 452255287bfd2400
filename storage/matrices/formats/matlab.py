"""MATLAB files up to version 7.3: one matrix, with any vectors of labels or names beside it."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pymatreader import read_mat
from scipy.sparse import issparse

from oncosift.storage.errors import InputError
from oncosift.storage.locations import local_copy
from oncosift.storage.matrices.grid import Grid
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix, check_size, number_text
from oncosift.storage.matrices.vocabulary import LABEL_WORDS, word


def read(path: Path, hints: Hints) -> Matrix:
    try:
        with local_copy(path) as file, warnings.catch_warnings(action="ignore"):
            variables = dict(_flattened(read_mat(file)))
    except MemoryError:
        raise
    except Exception as error:  # SciPy and HDF5 have many exceptions for a broken file
        raise InputError(f"{path} is truncated, damaged or no MATLAB file: {error}") from None
    tables = {name: value for name, value in variables.items() if value.ndim == 2 and value.dtype.kind in "biuf"}
    chosen = hints.layer or (next(iter(tables)) if len(tables) == 1 else None)
    if chosen not in tables:
        raise InputError(f"{path} has the matrices: {', '.join(tables) or 'none'}; name one with --layer")
    table = tables[chosen]
    check_size(path, *table.shape)
    vectors = {name: _text(value) for name, value in variables.items() if value.ndim == 1}
    wanted = {word(hints.label)} if hints.label else {*LABEL_WORDS}
    lengths = {len(vector) for name, vector in vectors.items() if word(name) in wanted} & {*table.shape}
    if len(lengths) == 1 and table.shape[0] != table.shape[1] and not hints.genes_in:
        hints = replace(hints, genes_in="columns" if table.shape[0] in lengths else "rows")
    values = np.array((table.toarray() if issparse(table) else table).T, np.float64)
    grid = Grid.of_columns(path, None, values, {}, np.arange(table.shape[0]) + 1)
    matrix = interpret(grid, hints if not lengths else replace(hints, label=hints.label or "none"), Known())
    for name, vector in vectors.items():
        is_names = variables[name].dtype.kind in "OU" and 2 * len({*vector}) > len(vector) and word(name) not in wanted
        if len(vector) == len(matrix.samples):
            if is_names and not matrix.named_samples:
                matrix.samples, matrix.named_samples = matrix.samples.set_axis(pd.Index(vector, dtype=str)), True
            else:
                matrix.samples[name] = vector
        elif len(vector) == len(matrix.genes) and is_names and not matrix.named_genes:
            matrix.genes, matrix.named_genes = matrix.genes.set_axis(pd.Index(vector, dtype=str)), True
    return matrix


def _flattened(struct: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flattened(value)
        elif isinstance(value, list) and all(isinstance(item, str | int | float) for item in value):
            yield name, np.array(value)
        elif hasattr(value, "ndim") and not name.startswith("__"):
            yield name, value


def _text(vector: np.ndarray) -> np.ndarray:
    if vector.dtype.kind in "biuf":
        return number_text(vector.astype(float))
    return np.array([str(item).strip() for item in vector], object)
