"""GCT 1.2 and 1.3."""

import re
from dataclasses import replace

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.grid import find_layout, read_grid
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix
from oncosift.storage.tables.delimited import DelimitedText, Line


def _after_version(text: DelimitedText) -> list[Line] | None:
    places = (place for place, line in enumerate(text.top_lines[:5]) if re.match(r'"?#1[.,][23]\b', line.text))
    return next((text.top_lines[place + 1 :] for place in places), None)


def recognises(text: DelimitedText) -> bool:
    return _after_version(text) is not None


def read(text: DelimitedText, hints: Hints) -> Matrix:
    path, lines = text.path, _after_version(text) or []
    sizes = [int(size) for size in re.findall(r"\d{1,12}", lines[0].text)] if lines else []
    if len(sizes) not in (2, 4):
        raise InputError(f"{path}: the line after a GCT file's version must give its numbers of rows and columns")
    genes, samples, gene_annotations, sample_annotations = (*sizes, 1, 0)[:4]
    table = text.after(lines[0])
    grid = read_grid(table, find_layout(table, has_header=True))
    found = len(grid.row_numbers) - sample_annotations, sum(map(bool, (grid.headers or [])[1 + gene_annotations :]))
    if found != (genes, samples):
        raise InputError(
            f"{path}: row {lines[0].number} declares {genes} genes and {samples} samples, but the file has {found[0]} "
            f"and {found[1]}; is it truncated?"
        )
    if min(found) < 1:
        raise InputError(f"{path} holds no measurements")
    known = Known(0, frozenset(range(1 + gene_annotations)), frozenset(range(sample_annotations)))
    return interpret(grid, replace(hints, genes_in="rows"), known)
