"""Weka's ARFF."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.grid import Grid
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix
from oncosift.storage.tables.delimited import DelimitedText, Line

_LONGEST_COMMENT = 5000


def recognises(text: DelimitedText) -> bool:
    preamble = takewhile(lambda line: len(line.text) < _LONGEST_COMMENT, islice(text.lines(), 500))
    return any(line.text.lstrip().lower().startswith("@relation") for line in preamble)


class _Lines(Iterator[str]):
    """A file for SciPy that knows how far it has been read, which SciPy's errors do not say."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines, self.number = iter(lines), 0

    def __next__(self) -> str:
        line = next(self._lines)
        self.number = line.number
        return line.text.strip() + "\n"

    read = None  # how SciPy tells a file from a path


def read(source: DelimitedText, hints: Hints) -> Matrix:
    from scipy.io import arff

    path, lines = source.path, [*source.lines()]
    file = _Lines(lines)
    try:
        records, description = arff.loadarff(file)
    except (ValueError, IndexError, OSError, NotImplementedError, StopIteration) as error:
        cause = "the file or this row is cut short" if isinstance(error, IndexError | StopIteration) else error
        raise InputError(f"{path}: row {file.number}: {cause}") from None
    if not len(records):
        raise InputError(f"{path} has a header but no rows")
    if not description.names():
        raise InputError(f"{path} declares no @attribute")
    names, text = description.names(), {}
    values = np.empty((len(names), len(records)))
    for place, (name, kind) in enumerate(zip(names, description.types(), strict=True)):
        if kind == "numeric":
            values[place] = records[name]
        else:
            text[place] = pd.Series(records[name].astype(str), dtype=str)
    known = Known(annotation_columns=frozenset(text), label_column=max(text, default=None))
    grid = Grid.of_columns(path, names, values, text, np.array([line.number for line in lines[-len(records) :]]))
    return interpret(grid, replace(hints, genes_in="columns"), known)
