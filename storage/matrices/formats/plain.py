"""Any table: delimited text, a workbook's sheet, Parquet or a DataFrame."""

from dataclasses import replace

import numpy as np

from oncosift.storage.matrices.formats.per_sample import name_star_columns, sample_name
from oncosift.storage.matrices.grid import Grid, find_layout, read_grid
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix
from oncosift.storage.matrices.quantities import Choice, choose_quantity, detection_columns
from oncosift.storage.matrices.vocabulary import word
from oncosift.storage.tables.frames import Frame
from oncosift.storage.tables.pieces import TableSource

# MaxQuant marks these with `+`.
_REJECTED = ("reverse", "potentialcontaminant", "contaminant", "onlyidentifiedbysite")
_REJECTED_PREFIXES = ("REV__", "CON__", "contam_", "rev_")


def read(source: TableSource, hints: Hints) -> Matrix:
    layout = find_layout(source, hints.label == "header")
    grid = read_grid(source, layout)
    name_star_columns(grid)
    choice = None if hints.genes_in == "columns" else choose_quantity(grid, layout.banner, hints)
    if choice is not None:
        return _of_one_quantity(grid, choice, hints)
    has_row_names = isinstance(source, Frame) and source.has_row_names
    detection = detection_columns(grid.headers or [])
    matrix = interpret(grid, hints, Known(name_column=0 if has_row_names else None, ignored_columns=detection))
    if detection:
        matrix.scale_hint = "linear"
        matrix.notes.append(f"{len(detection):,} columns are detection p-values, not samples.")
    return matrix


def _of_one_quantity(grid: Grid, choice: Choice, hints: Hints) -> Matrix:
    headers = grid.row(0).tolist() if choice.header_rows else grid.headers or []
    grid.headers = [
        (choice.samples[place] or sample_name(grid.path)) if place in choice.samples else header
        for place, header in enumerate(headers)
    ]
    known = Known(
        annotation_columns=frozenset(range(len(headers))) - choice.samples.keys() - choice.others,
        ignored_columns=choice.others,
        ignored_rows=frozenset(range(choice.header_rows)),
        sample_columns=frozenset(choice.samples),
    )
    matrix = interpret(grid, replace(hints, genes_in="rows"), known)
    matrix.scale_hint = choice.scale
    if choice.others:
        matrix.notes.append(f"The values are those of `{choice.quantity}`; --layer names another quantity.")
    if choice.scale == "mass-spec":
        marked = matrix.genes[[column for column in matrix.genes if word(column) in _REJECTED]] == "+"
        rejected = marked.any(axis=1).to_numpy() | np.asarray(matrix.genes.index.str.startswith(_REJECTED_PREFIXES))
        matrix.keep_genes(~rejected, "not a gene", "a decoy, a contaminant, or identified only by a site")
    return matrix
