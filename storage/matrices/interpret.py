"""From a grid to a matrix: which cells are names, annotations, summaries and measurements."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError, refuse_if_any
from oncosift.storage.matrices import vocabulary
from oncosift.storage.matrices.grid import Grid
from oncosift.storage.matrices.matrix import Hints, Matrix, numbered
from oncosift.storage.matrices.orientation import orientation
from oncosift.storage.matrices.vocabulary import LABEL_WORDS, sample_key, word
from oncosift.storage.tables.cells import MISSING, why_no_number

_LISTED = 20
_EDGE = 30  # lines at each end, where annotations stand
_MOST_CODE_LINES = 20


@dataclass
class Known:
    """What a format states about its grid."""

    name_column: int | None = None
    annotation_columns: frozenset[int] = frozenset()
    annotation_rows: frozenset[int] = frozenset()
    label_column: int | None = None
    ignored_columns: frozenset[int] = frozenset()
    ignored_rows: frozenset[int] = frozenset()
    sample_columns: frozenset[int] = frozenset()  # whatever their names suggest


@dataclass
class _Axis:
    """The columns of a grid, or its rows."""

    kind: str
    names: list[str]  # empty if there are none
    cells: Callable[[int], np.ndarray]
    values: np.ndarray  # (line, place along the other axis)
    describes: np.ndarray  # the line describes the other axis, and holds no measurements
    empty: np.ndarray

    def name(self, place: int) -> str:
        return (self.names[place] if self.names else "") or f"{self.kind} {place + 1}"

    def mark(self, test: Callable[[str], bool]) -> None:
        self.describes[[place for place, name in enumerate(self.names) if test(name)]] = True
        self.describes &= ~self.empty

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
    corner = grid.headers[name_column] if grid.headers and name_column is not None else ""
    headers = [name for place, name in enumerate(columns.names) if place != name_column]
    genes_in, evidence = orientation(grid.path, corner, headers, rows.names, hints)
    genes, samples = (rows, columns) if genes_in == "rows" else (columns, rows)
    named = {*map(word, filter(None, (*hints.annotations, hints.label)))} - {"first", "last", "header", "none"}
    genes.mark(lambda name: vocabulary.is_no_gene(name) or word(name) in named)
    for place, name in enumerate(genes.names):
        # Flies have the genes `lab` and `y`, so a word for the label counts only over values that repeat.
        if word(name) in LABEL_WORDS and 2 * len({*(cells := genes.cells(place))}) <= len(cells) + 2:
            genes.describes[place] = True
    label = _label_place(genes, hints, name_column if genes is columns else None, known)
    if label is not None:
        genes.describes[label] = True
    classes = None if known.sample_columns else _classes_in_headers(samples, hints)
    if classes is None and not known.sample_columns:
        _mark_other_than_samples(grid, samples, genes, hints)
    _mark_codes(genes, samples)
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
        skipped=grid.skipped,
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
                line = int(grid.row_numbers[place]) if axis is rows else None
                matrix.skipped.append(
                    (axis.name(place), line, f"not a {what}", f"an annotation or summary {axis.kind}")
                )
    if label is None and hints.label is None and not hints.sample_names and classes is None:
        _refuse_hidden_labels(grid, matrix, genes_in)
    return matrix


def _name_column(grid: Grid, hints: Hints, known: Known) -> int | None:
    """The first column that holds anything, if it holds names; else one of text under a header for names."""
    if not grid.text:
        return None
    first = next((k for k, values in enumerate(grid.values) if grid.is_text[k].any() or not np.isnan(values).all()), 0)
    header, cells = grid.headers[first] if grid.headers else None, grid.column(first)
    headed = (k for k in grid.text if grid.headers and grid.headers[k] and vocabulary.heads_names(grid.headers[k]))
    shares_of_text = {k: grid.is_text[k].mean() for k in headed if k != first and grid.is_text[k].mean() > 0.8}
    elsewhere = max(shares_of_text, key=shares_of_text.__getitem__, default=None)
    if first == known.label_column or (header and word(header) in {*LABEL_WORDS, word(hints.label or "")}):
        return elsewhere
    if hints.label == "first" and 2 * len({*cells}) <= len(cells):
        return elsewhere
    if elsewhere is not None and _numbers_the_rows(grid, first):
        return elsewhere
    if 2 * grid.is_text[first].sum() > len(cells) or (header is not None and vocabulary.heads_names(header)):
        return first
    others = np.nan_to_num(grid.values[first + 1 : first + 50])
    identifiers = len({*cells}) == len(cells) > 10 and all(map(str.isdigit, cells))
    if header is not None and hints.sample_names.issuperset(map(sample_key, cells[:3])) and identifiers:
        return first
    return first if identifiers and (others != others.round()).mean() > 0.5 else elsewhere


def _numbers_the_rows(grid: Grid, place: int) -> bool:
    """As pandas and R do, in rising order, and with gaps where rows were removed."""
    numbers, header = grid.values[place], word(grid.headers[place]) if grid.headers else None
    numbers = numbers[~np.isnan(numbers)]
    is_rising = len(numbers) and (np.diff(numbers) > 0).all() and _are_whole(numbers).all()
    return bool(header in ("", "unnamed0", "x", "index") and is_rising and numbers[-1] <= 20 * len(numbers))


def _axes(grid: Grid, name_column: int | None, known: Known) -> tuple[_Axis, _Axis]:
    worded = np.flatnonzero(grid.is_text.any(axis=1))
    text_columns = np.zeros(len(grid.values), bool)
    for place in worded.tolist():
        if grid.is_text[place].sum() > np.count_nonzero(~np.isnan(grid.values[place])):
            # A column of "1,234" is numbers in need of a message, not a description.
            first_word = grid.cell(place, int(grid.is_text[place].argmax()))
            text_columns[place] = not re.fullmatch(r"[-+−(]?\d[\d.,]*[-)%]?", first_word)
    text_columns[[*known.annotation_columns, *([] if name_column is None else [name_column])]] = True
    text_columns[[place for place in range(name_column or 0) if _numbers_the_rows(grid, place)]] = True
    text_rows = grid.is_text[worded[~text_columns[worded]]].sum(axis=0) > 1
    for place in text_rows.nonzero()[0].tolist():
        text_rows[place] = np.isnan(grid.values[~text_columns, place]).all() and any(
            re.search(r"[^\W\deE]|^\+$", cell) for cell in grid.row(place)[~text_columns]
        )
    text_rows[[*known.annotation_rows]] = True
    headers = grid.headers or []
    row_names = [] if name_column is None else grid.column(name_column).tolist()
    empty_columns = np.array([not header for header in headers] or [True] * len(text_columns))
    empty_columns[empty_columns] = (np.isnan(grid.values[empty_columns]) & ~grid.is_text[empty_columns]).all(axis=1)
    empty_rows = np.array([name.lower() in MISSING for name in row_names] or [False] * len(text_rows)) & ~text_rows
    empty_rows[empty_rows] = np.isnan(grid.values[:, empty_rows]).all(axis=0)
    empty_columns[[*known.ignored_columns]], empty_rows[[*known.ignored_rows]] = True, True
    return (
        _Axis("column", headers, grid.column, grid.values, text_columns & ~empty_columns, empty_columns),
        _Axis("row", row_names, grid.row, grid.values.T, text_rows & ~empty_rows, empty_rows),
    )


def _mark_other_than_samples(grid: Grid, samples: _Axis, genes: _Axis, hints: Hints) -> None:
    """By their names, their text, or their whole numbers. What the sample table names is a sample."""
    listed = {name for name in samples.names if hints.sample_names and sample_key(name) in hints.sample_names}
    samples.mark(lambda name: name not in listed and vocabulary.is_no_sample(name))
    unlisted = samples.data & np.array([name not in listed for name in samples.names] or False)
    if len(listed) > 1:
        is_text = grid.is_text if samples.kind == "column" else grid.is_text.T
        for place in np.flatnonzero(unlisted):
            samples.describes[place] = is_text[place, genes.data].any()
    samples.describes[[place for place in _whole_among_fractions(samples, genes) if unlisted[place]]] = True


def _mark_codes(genes: _Axis, samples: _Axis) -> None:
    """Identifiers and coded traits, which would let a classifier read the answer."""
    if not genes.names or not samples.data.any():
        return
    genes.describes[_whole_among_fractions(genes, samples)] = True
    for place in _at_the_edges(genes):
        if vocabulary.names_codes(genes.names[place]):
            genes.describes[place] |= bool(_are_whole(genes.values[place, samples.data]).all())


def _at_the_edges(axis: _Axis) -> np.ndarray:
    places = np.flatnonzero(axis.data)
    return np.union1d(places[:_EDGE], places[-_EDGE:])


def _are_whole(values: np.ndarray) -> np.ndarray:
    return (values == values.round()) | np.isnan(values)


def _whole_among_fractions(axis: _Axis, other: _Axis) -> list[int]:
    """The few lines at an edge that hold only whole numbers, in a table where hardly any other number is whole."""
    places = _at_the_edges(axis)
    values = axis.values[places][:, other.data][:, :2000]
    if not axis.names or values.shape[1] < 6:
        return []
    is_whole, informative = _are_whole(values), np.nan_to_num(values) != 0
    whole_lines = is_whole.all(axis=1) & (informative.sum(axis=1) >= 3)
    others = is_whole[~whole_lines][informative[~whole_lines]]
    if whole_lines.sum() > min(_MOST_CODE_LINES, len(places) / 2) or not others.size or others.mean() > 0.15:
        return []
    # `G7` among `G1` and `G2` is one of them, whatever it holds.
    forms = Counter(re.sub(r"\d+", "0", axis.names[place]) for place in places[~whole_lines])
    return [
        place
        for place, line in zip(places[whole_lines].tolist(), values[whole_lines], strict=True)
        if np.nanmin(line) < np.nanmax(line) and re.sub(r"\d+", "0", axis.names[place]) not in forms
    ]


def _label_place(genes: _Axis, hints: Hints, name_column: int | None, known: Known) -> int | None:
    if hints.label in ("first", "last"):
        places = [place for place in np.flatnonzero(~genes.empty) if place != name_column]
        return int(places[0 if hints.label == "first" else -1])
    return None if hints.label else known.label_column


def _classes_in_headers(samples: _Axis, hints: Hints) -> np.ndarray | None:
    """Names that repeat throughout are classes. A summary, or a header that stands alone among them, is no sample."""
    names = [name for name, is_data in zip(samples.names, samples.data, strict=False) if is_data]
    repeats = Counter(names)
    names = [name for name in names if repeats[name] > 1 or not vocabulary.is_no_sample(name)]
    distinct = len({*map(str.casefold, names)})
    if not names or hints.label not in ("header", None):
        return None
    if hints.label is None:
        are_patients = vocabulary.look_like_samples(names) or hints.sample_names.issuperset(map(sample_key, names))
        if are_patients or not 1 < distinct <= len(names) / 3:
            return None
    # ALL.1, ALL.2; or ALL, ALL.1, as R and pandas make repeated headers distinct
    counter = r"(?<=\S)[-._ ]?\d+$" if distinct == len(names) else "^$"
    classes = np.array([re.sub(counter, "", name) for name in samples.names], object)
    counts = Counter(name.casefold() for name in classes[samples.data])
    has_means = any(vocabulary.is_summary(name) and count > 1 for name, count in counts.items())
    samples.describes |= ~samples.empty & np.array(
        [counts[name.casefold()] == 1 or (has_means and vocabulary.is_no_sample(name)) for name in classes]
    )
    return classes


def _check_cells(grid: Grid, columns: _Axis, rows: _Axis) -> None:
    if not columns.data.any() or not rows.data.any():
        raise InputError(f"{grid.path} holds no measurements, only names and annotations")
    wrong = np.isinf(grid.values)
    if wrong.any():
        grid.values[grid.values == -np.inf] = np.nan  # the log of nothing detected
        wrong = np.isinf(grid.values)
    wrong |= grid.is_text
    wrong[~columns.data], wrong[:, ~rows.data] = False, False
    count = np.count_nonzero(wrong)
    problems = [
        f"row {grid.row_numbers[row]}, column '{columns.name(column)}': {why_no_number(grid.cell(column, row))}"
        for row, column in (np.argwhere(wrong.T)[:_LISTED] if count else [])
    ]
    if count > _LISTED:
        problems.append(f"and {count - _LISTED:,} more such cells")
    refuse_if_any(grid.path, problems)
    _refuse_thousands_points(grid, columns, rows)


def _refuse_thousands_points(grid: Grid, columns: _Axis, rows: _Axis) -> None:
    """Counts such as `1.234` parse, but leave whole numbers in the hundreds, none above, and small fractions."""
    places = np.flatnonzero(columns.data)[:200], np.flatnonzero(rows.data)[:5000]
    values = np.nan_to_num(grid.values[np.ix_(*places)])
    fractions = values[values % 1 != 0]
    if not fractions.size or values.min() < 0 or values.max() >= 1000 or fractions.min() < 1:
        return
    hundreds, is_fraction = (values >= 100) & (values % 1 == 0), values % 1 != 0
    # A column of peptide counts beside logs has hundreds too, but no fractions among them.
    are_mixed = all((hundreds.any(axis) & is_fraction.any(axis)).any() for axis in (0, 1) if values.shape[axis] > 1)
    in_thousandths = np.allclose(fractions * 1000, (fractions * 1000).round(), rtol=1e-9)
    if are_mixed and in_thousandths and len(np.unique(values[hundreds])) > 5 * (fractions >= 100).sum() + 4:
        column, row = (axis[place] for axis, place in zip(places, np.argwhere(is_fraction)[0], strict=True))
        raise InputError(
            f"{grid.path}: row {grid.row_numbers[row]}, column '{columns.name(column)}': the point in "
            f"'{grid.values[column, row]:.3f}' seems to group thousands; save the numbers without grouping"
        )


def _frame(kind: str, axis: _Axis, other: _Axis, name_place: int | None) -> pd.DataFrame:
    """One axis's names, with the lines of the other axis that describe it."""
    names = pd.Index([axis.name(place) for place in axis.data.nonzero()[0].tolist()], dtype=str)
    places = [place for place in other.describes.nonzero()[0].tolist() if place != name_place]
    cells = {other.name(place): other.cells(place)[axis.data] for place in places}
    return pd.DataFrame(cells, names if axis.names else numbered(kind, len(names)), dtype=str)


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
