"""From a grid to a matrix: which cells are names, annotations, summaries and measurements."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError, refuse_if_any
from oncosift.storage.matrices import vocabulary
from oncosift.storage.matrices.grid import Grid
from oncosift.storage.matrices.matrix import Hints, Matrix, Skipped, numbered
from oncosift.storage.matrices.orientation import orientation
from oncosift.storage.matrices.vocabulary import LABEL_WORDS, sample_key, word
from oncosift.storage.tables.cells import MISSING, why_no_number

_LISTED = 20


@dataclass
class Known:
    """What a format states about its grid."""

    name_column: int | None = None
    annotation_columns: frozenset[int] = frozenset()
    annotation_rows: frozenset[int] = frozenset()
    label_column: int | None = None
    skipped: list[Skipped] = field(default_factory=list)


@dataclass
class _Axis:
    """The columns of a grid, or its rows."""

    kind: str
    names: list[str]  # empty if there are none
    cells: Callable[[int], np.ndarray]
    describes: np.ndarray  # the line describes the other axis, and holds no measurements
    empty: np.ndarray

    def name(self, place: int) -> str:
        return (self.names[place] if self.names else "") or f"{self.kind} {place + 1}"

    def mark(self, test: Callable[[str], bool]) -> None:
        self.describes[[place for place, name in enumerate(self.names) if test(name)]] = True

    @property
    def data(self) -> np.ndarray:
        return ~self.describes & ~self.empty

    @property
    def picker(self) -> slice | np.ndarray:
        """A slice if the data lie together, which spares a copy of the matrix."""
        places = np.flatnonzero(self.data)
        return slice(places[0], places[-1] + 1) if np.ptp(places) < len(places) else places


def interpret(grid: Grid, hints: Hints, known: Known) -> Matrix:
    name_column = _name_column(grid, hints, known) if known.name_column is None else known.name_column
    columns, rows = _axes(grid, name_column, known)
    corner = grid.heads[name_column] if grid.heads and name_column is not None else ""
    heads = [name for place, name in enumerate(columns.names) if place != name_column]
    genes_in, evidence = orientation(grid.path, corner, heads, rows.names, hints)
    genes, samples = (rows, columns) if genes_in == "rows" else (columns, rows)
    named = {*map(word, filter(None, (*hints.annotations, hints.label)))} - {"first", "last", "header", "none"}
    genes.mark(lambda name: vocabulary.is_no_gene(name) or word(name) in named)
    samples.mark(lambda name: vocabulary.is_no_sample(name) and sample_key(name) not in hints.sample_names)
    for place, name in enumerate(genes.names):
        # Flies have the genes `lab` and `y`, so a word for the label counts only over values that repeat.
        if word(name) in LABEL_WORDS and 2 * len({*(cells := genes.cells(place))}) <= len(cells) + 2:
            genes.describes[place] = True
    label = _label_place(genes, hints, name_column if genes is columns else None, known)
    if label is not None:
        genes.describes[label] = True
    classes = _classes_in_heads(samples, hints)
    _check_cells(grid, columns, rows)

    values = grid.values[columns.picker][:, rows.picker]
    matrix = Matrix(
        values if genes is rows else values.T,
        _frame("sample", samples, genes, name_column if genes is columns else None),
        _frame("gene", genes, samples, name_column if genes is rows else None),
        named_samples=bool(samples.names) and classes is None,
        named_genes=bool(genes.names),
        label_column=None if label is None else genes.name(label),
        notes=[f"Genes are in {genes_in}, {evidence}."] if evidence else [],
        skipped=known.skipped,
    )
    if classes is not None:
        matrix.samples = matrix.samples.assign(header=classes[samples.data]).set_axis(
            numbered("sample", len(matrix.samples))
        )
        matrix.label_column = "header"
    for axis, what in ((genes, "gene"), (samples, "sample")):
        for place in axis.describes.nonzero()[0].tolist():
            used = axis is genes and (place == label or word(axis.name(place)) in {*named, *LABEL_WORDS})
            if not used and not (axis is columns and place == name_column):
                line = int(grid.lines[place]) if axis is rows else None
                matrix.skipped.append(
                    (axis.name(place), line, f"not a {what}", f"an annotation or summary {axis.kind}")
                )
    if label is None and hints.label is None and not hints.sample_names and classes is None:
        _refuse_hidden_labels(grid, matrix, genes_in)
    return matrix


def _name_column(grid: Grid, hints: Hints, known: Known) -> int | None:
    """The first column that holds anything, if it holds names; else one of text under a head for names."""
    if not grid.text:
        return None
    first = next((k for k, own in enumerate(grid.values) if grid.is_text[k].any() or not np.isnan(own).all()), 0)
    head, cells = grid.heads[first] if grid.heads else None, grid.column(first)
    headed = (k for k in grid.text if grid.heads and grid.heads[k] and vocabulary.heads_names(grid.heads[k]))
    elsewhere = next((k for k in headed if k != first and grid.is_text[k].all()), None)
    if first == known.label_column or (head and word(head) in {*LABEL_WORDS, word(hints.label or "")}):
        return elsewhere
    repeats = 2 * len({*cells}) <= len(cells)
    if hints.label == "first" and repeats:
        return elsewhere
    if 2 * grid.is_text[first].sum() > len(cells) or (head is not None and vocabulary.heads_names(head)):
        return first
    others = np.nan_to_num(grid.values[first + 1 : first + 50])
    identifiers = len({*cells}) == len(cells) > 10 and all(map(str.isdigit, cells))
    return first if identifiers and (others != others.round()).mean() > 0.5 else elsewhere


def _axes(grid: Grid, name_column: int | None, known: Known) -> tuple[_Axis, _Axis]:
    textual = [*grid.text]  # no other column holds a word
    text_columns = np.zeros(len(grid.values), bool)
    text_columns[textual] = grid.is_text[textual].sum(axis=1) > (~np.isnan(grid.values[textual])).sum(axis=1)
    # A column of "1,234" is numbers in need of a message, not a description.
    for place in text_columns.nonzero()[0].tolist():
        text_columns[place] = not re.fullmatch(r"[-+−(]?[\d.,]+[-)%]?", grid.column(place)[grid.is_text[place]][0])
    text_columns[[*known.annotation_columns, *([] if name_column is None else [name_column])]] = True
    text_rows = grid.is_text[[place for place in textual if not text_columns[place]]].sum(axis=0) > 1
    for place in text_rows.nonzero()[0].tolist():
        text_rows[place] = np.isnan(grid.values[~text_columns, place]).all() and any(
            re.search(r"[^\W\deE]", cell) for cell in grid.row(place)[~text_columns]
        )
    text_rows[[*known.annotation_rows]] = True
    heads = grid.heads or []
    row_names = [] if name_column is None else grid.column(name_column).tolist()
    empty_columns = np.array([not head for head in heads] or [True] * len(text_columns))
    empty_columns[empty_columns] = (np.isnan(grid.values[empty_columns]) & ~grid.is_text[empty_columns]).all(axis=1)
    empty_rows = np.array([name.lower() in MISSING for name in row_names] or [False] * len(text_rows)) & ~text_rows
    empty_rows[empty_rows] = np.isnan(grid.values[:, empty_rows]).all(axis=0)
    return (
        _Axis("column", heads, grid.column, text_columns, empty_columns),
        _Axis("row", row_names, grid.row, text_rows, empty_rows),
    )


def _label_place(genes: _Axis, hints: Hints, name_column: int | None, known: Known) -> int | None:
    if hints.label in ("first", "last"):
        places = [place for place in np.flatnonzero(~genes.empty) if place != name_column]
        return int(places[0 if hints.label == "first" else -1])
    return None if hints.label else known.label_column


def _classes_in_heads(samples: _Axis, hints: Hints) -> np.ndarray | None:
    """Names that repeat throughout are classes. A head that stands alone among them is no sample."""
    names = [name for name, is_data in zip(samples.names, samples.data, strict=False) if is_data]
    distinct = len({*map(str.casefold, names)})
    if not names or not (hints.label == "header" or (hints.label is None and 1 < distinct <= len(names) / 3)):
        return None
    counter = r"(?<=\S)[-._ ]?\d+$" if distinct == len(names) else "^$"  # ALL.1, ALL.2
    classes = np.array([re.sub(counter, "", name) for name in samples.names], object)
    counts = Counter(name.casefold() for name in classes[samples.data])
    samples.describes |= np.array([counts[name.casefold()] == 1 for name in classes])
    return classes


def _check_cells(grid: Grid, columns: _Axis, rows: _Axis) -> None:
    if not columns.data.any() or not rows.data.any():
        raise InputError(f"{grid.path} holds no measurements, only names and annotations")
    wrong = np.isinf(grid.values)
    wrong[[*grid.text]] |= grid.is_text[[*grid.text]]
    wrong[~columns.data], wrong[:, ~rows.data] = False, False
    count = np.count_nonzero(wrong)
    problems = [
        f"row {grid.lines[row]}, column '{columns.name(column)}': {why_no_number(grid.column(column)[row])}"
        for row, column in (np.argwhere(wrong.T)[:_LISTED] if count else [])
    ]
    refuse_if_any(grid.path, problems + [f"and {count - _LISTED:,} more such cells"] * bool(count > _LISTED))


def _frame(kind: str, own: _Axis, other: _Axis, name_place: int | None) -> pd.DataFrame:
    """One axis's names, with the lines of the other axis that describe it."""
    names = pd.Index([own.name(place) for place in own.data.nonzero()[0].tolist()], dtype=str)
    places = [place for place in other.describes.nonzero()[0].tolist() if place != name_place]
    cells = {other.name(place): other.cells(place)[own.data] for place in places}
    return pd.DataFrame(cells, names if own.names else numbered(kind, len(names)), dtype=str)


def _refuse_hidden_labels(grid: Grid, matrix: Matrix, genes_in: str) -> None:
    """Class codes at the edge of a table of measurements must not pass for a gene."""

    def are_codes(values: np.ndarray) -> np.ndarray:
        return np.all((values == values.round()) & (np.abs(values) <= 20), axis=0)

    values = matrix.values
    if min(values.shape) < 10 or are_codes(values[:, 1:-1][:, :500]).mean() > 0.01 or matrix.named_genes:
        return
    for end, place in (("first", 0), ("last", -1)):
        if are_codes(values[:, place]) and np.ptp(values[:, place]):
            raise InputError(
                f"{grid.path}: its {end} {genes_in[:-1]} looks like class codes; give --label {end}, "
                "or --label none if it is a gene"
            )
