"""Any delimited table."""

from pathlib import Path

from oncosift.storage.matrices.delimited import Line, find_layout, read_grid
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix


def recognises(lines: list[Line]) -> bool:
    return True


def read(path: Path, lines: list[Line], hints: Hints) -> Matrix:
    known = Known()
    return interpret(read_grid(path, find_layout(path, lines, hints.label == "header", known.skipped)), hints, known)
