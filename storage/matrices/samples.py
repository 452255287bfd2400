"""Joining a sample table to a matrix."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError, some_of
from oncosift.storage.matrices.design import sole_class_column
from oncosift.storage.matrices.matrix import Matrix, distinct_names
from oncosift.storage.matrices.side_tables import with_header
from oncosift.storage.matrices.vocabulary import (
    LABEL_WORDS,
    barcode_patient,
    heads_names,
    heads_patients,
    sample_key,
    word,
)

_FIRST_COLUMNS = 8


class _Match(NamedTuple):
    """The rows of a sample table for each of a matrix's samples, by one column of each."""

    rows: list[list[int]]  # as places; none where a sample has no row
    exact: int  # samples matched by their whole name
    column: int
    alias: str | None  # the matrix's column, if not the samples' own names

    @property
    def matched(self) -> int:
        return sum(map(bool, self.rows))


def _name_columns(rows: pd.DataFrame) -> list[int]:
    """Those that may name samples: the first few, and any whose cells are mostly distinct."""
    return [k for k in rows if k < _FIRST_COLUMNS or 2 * rows[k].nunique() > len(rows) or heads_names(rows[k].iloc[0])]


def listed_names(rows: pd.DataFrame) -> frozenset[str]:
    """The keys of whatever may be a sample's name in a sample table."""
    return frozenset(map(sample_key, {*rows[_name_columns(rows)].to_numpy().ravel()} - {""}))


def join_by_position(matrix: Matrix, table: pd.DataFrame, path: Path) -> None:
    if len(table) != len(matrix.samples):
        raise InputError(f"{path} describes {len(table)} samples, but the matrix has {len(matrix.samples)}")
    matrix.notes.append(f"{path.name} was joined by position, as there are no names to join by.")
    _add(matrix, table.set_axis(matrix.samples.index))


def join_table(matrix: Matrix, rows: pd.DataFrame, path: Path) -> None:
    """By the column that names most of the matrix's samples; by position only if one side has no names.

    Samples without a row are left out and listed.
    """
    samples = len(matrix.samples)
    if rows.shape[1] == 1:
        words = rows.iloc[:, 0].str.split(n=1, expand=True).fillna("")
        if words.shape[1] == 2 and _best_match(matrix, words).matched > 1:  # separated by spaces
            rows = words
    match = _best_match(matrix, rows)
    if not matrix.named_samples and match.matched < samples:
        return join_by_position(matrix, rows.add_prefix("column ") if len(rows) == samples else with_header(rows), path)
    lists_names = match.matched == samples or (match.matched > 1 and rows.iloc[:, 0].is_unique)
    if rows.shape[1] == 1 and not lists_names:
        labels = rows.tail(samples if len(rows) == samples + 1 else len(rows))
        return join_by_position(matrix, labels.set_axis(["label"], axis=1), path)
    _require_enough(matrix, rows, match, path)
    return _join_by_name(matrix, rows, match, path)


def _join_by_name(matrix: Matrix, rows: pd.DataFrame, match: _Match, path: Path) -> None:
    used = {place for places in match.rows for place in places}
    names = rows[match.column]
    # A first row may only group the headers, and a table may have none.
    start = 2 if len(rows) > 2 and not used & {0, 1} and names.iloc[1] and heads_names(names.iloc[1]) else 1
    start = 0 if 0 in used else start
    headers = rows.iloc[[start - 1]] if start else pd.DataFrame([[""] * rows.shape[1]], dtype=str)
    matched = np.array([bool(places) for places in match.rows])
    chosen = [_agreed(rows.iloc[places], match.column, path) for places in match.rows if len(places) > 1]
    table = rows.iloc[[places[0] for places in match.rows if places]].copy()
    if chosen:
        table.iloc[np.flatnonzero([len(places) > 1 for places in match.rows if places])] = chosen
    table = pd.concat([headers, table])
    described = with_header(table.drop(columns=match.column))
    if extra := len(rows) - start - len(used):
        matrix.notes.append(f"{extra:,} rows of {path.name} are for samples that the matrix does not have.")
    if not matched.all():
        absent = matrix.samples.index[~matched]
        matrix.notes.append(f"{path.name} has no row for {len(absent):,} of the matrix's columns: {some_of(absent)}.")
    matrix.keep_samples(matched, "not in the sample table", f"{path.name} has no row for it")
    _add(matrix, described.set_axis(matrix.samples.index))
    header = table[match.column].iloc[0]
    if header and (match.exact < match.matched or heads_patients(header)) and header not in matrix.samples:
        matrix.samples[header] = table[match.column].iloc[1:].to_numpy()
    if word(header) in ("filename", "fileid"):
        _name_as_the_gdc_does(matrix)


def _best_match(matrix: Matrix, rows: pd.DataFrame) -> _Match:
    """By the samples' names; or better by another name of theirs, such as a title, a file or a patient's id."""
    samples = matrix.samples
    # A row for `A#2` is for the second sample named A, and one for `A` for those without a row of their own.
    names = [[*map(sample_key, pair)] for pair in zip(distinct_names(samples.index), samples.index, strict=True)]
    columns = {column: _rows_by_key(rows[column]) for column in _name_columns(rows)}
    matches = [_Match(*_rows_of(names, lookup), column, None) for column, lookup in columns.items()]
    if max(match.matched for match in matches) < len(samples):
        for alias in samples:
            cells = samples[alias]
            if heads_patients(alias) or (cells.is_unique and not cells.str.fullmatch(r"[\d.]*").all()):
                keys = [[sample_key(cell)] for cell in cells]
                matches += [_Match(*_rows_of(keys, lookup), column, alias) for column, lookup in columns.items()]
    return max(matches, key=lambda match: (match.matched, match.alias is None, match.exact, -sum(map(len, match.rows))))


def _rows_by_key(cells: pd.Series) -> dict[str, list[int]]:
    """A barcode is also entered under its shorter forms, with a dash at their end."""
    lookup = defaultdict(list)
    for place, cell in enumerate(cells.tolist()):
        if cell:
            lookup[key := sample_key(cell)].append(place)
            for prefix in _prefixes(key):
                lookup[f"{prefix}-"].append(place)
    return lookup


def _prefixes(key: str) -> list[str]:
    """The shorter forms of a barcode, down to the patient's, the longest first; or the accession of GEO's file."""
    if accession := re.match(r"gsm\d+(?=-)", key):
        return [accession[0]]
    patient = key.startswith(("tcga", "target", "gtex")) and barcode_patient(key)
    if not patient:
        return []
    ends = [end for end in range(len(patient), len(key)) if key[end] in "-#" or end == len(patient) + len("-01")]
    return [key[:end] for end in reversed(ends)]


def _rows_of(names: list[list[str]], lookup: dict[str, list[int]]) -> tuple[list[list[int]], int]:
    """For each sample the rows of its first name that has any, and how many samples needed no shorter form."""
    found, exact = [], 0
    for keys in names:
        places = next((lookup[key] for key in keys if key in lookup), None)
        exact += places is not None
        if places is None:
            places = next((lookup[key] for key in (f"{keys[-1]}-", *_prefixes(keys[-1])) if key in lookup), [])
        found.append(places)
    return found, exact


def _require_enough(matrix: Matrix, rows: pd.DataFrame, match: _Match, path: Path) -> None:
    """A few numbers can agree by chance, as ages do with samples that are numbered."""
    names = matrix.samples.index
    are_numbers = names.str.fullmatch(r"[xX]?\d{1,4}").all()
    if match.matched < min(2, len(names)) or (are_numbers and 2 * match.matched < min(len(names), len(rows))):
        raise InputError(
            f"{path} has no row for {len(names) - match.matched} of the matrix's {len(names)} samples, such as "
            f"{some_of(names[[not places for places in match.rows]])}. "
            f"Its own names are {some_of(rows[match.column].iloc[1:])}"
        )


def _agreed(rows: pd.DataFrame, name_column: int, path: Path) -> list[str]:
    """Of one sample's several rows. Those of its vials or aliquots may differ; what they differ in is unknown."""
    differs = (rows != rows.iloc[0]).any()
    if differs.drop(name_column).any() and rows[name_column].map(sample_key).nunique() == 1:
        name = rows[name_column].iloc[0]
        raise InputError(
            f"{path} has differing rows for '{name}', rows {rows.index[0]} and {rows.index[1]}. "
            f"If the matrix has two samples of that name, call the second '{name}#2'"
        )
    return rows.iloc[0].mask(differs, "").tolist()


def _add(matrix: Matrix, table: pd.DataFrame) -> None:
    matrix.samples = matrix.samples.assign(**{column: table[column].to_numpy() for column in table})
    labels = [column for column in table if word(column) in LABEL_WORDS]
    if len(labels) == 1:
        matrix.label_column = labels[0]
    elif not labels and matrix.label_column is None:
        matrix.label_column = sole_class_column(table)


def _name_as_the_gdc_does(matrix: Matrix) -> None:
    """The GDC names its files at random, and its sample sheet has the samples' barcodes."""
    by_word = {word(column): column for column in matrix.samples}
    if "sampleid" in by_word:
        matrix.samples.index = pd.Index(matrix.samples[by_word["sampleid"]].str.split(",").str[0], dtype=str, name="")
    if "sampletype" not in by_word and "tissuetype" in by_word:
        matrix.label_column = by_word["tissuetype"]
