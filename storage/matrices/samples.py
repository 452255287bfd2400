"""Joining a sample table to a matrix, and finding each sample's class and patient."""

import re
from pathlib import Path

import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.matrix import Matrix
from oncosift.storage.matrices.side_tables import with_header
from oncosift.storage.matrices.vocabulary import LABEL_WORDS, heads_names, sample_key, word
from oncosift.storage.tables.cells import is_missing, one_spelling

_NAMED = 5


def _some(names: pd.Index | pd.Series) -> str:
    return ", ".join(map(repr, list(names)[:_NAMED])) + ", …" * (len(names) > _NAMED)


def join_by_position(matrix: Matrix, table: pd.DataFrame, path: Path) -> None:
    if len(table) != len(matrix.samples):
        raise InputError(f"{path} describes {len(table)} samples, but the matrix has {len(matrix.samples)}")
    matrix.notes.append(f"{path.name} was joined by position, as there are no names to join by.")
    _add(matrix, table.set_axis(matrix.samples.index))


def join_table(matrix: Matrix, rows: pd.DataFrame, path: Path) -> None:
    """By the column that holds most of the matrix's names; by position only if one side has no names."""
    keys = matrix.samples.index.map(sample_key)
    if rows.shape[1] == 1:
        words = rows.iloc[:, 0].str.split(n=1, expand=True).fillna("")
        rows = words if keys.isin(words[0].map(sample_key)).all() else rows  # separated by spaces
    matches = rows.apply(lambda column: keys.isin(column.map(sample_key)).sum())
    if not matrix.named_samples and matches.max() < len(keys):
        headless = len(rows) == len(keys)
        return join_by_position(matrix, rows.add_prefix("column ") if headless else with_header(rows), path)
    if rows.shape[1] == 1 and matches.max() < len(keys):
        return join_by_position(
            matrix, rows.tail(len(keys) if len(rows) == len(keys) + 1 else len(rows)).set_axis(["label"], axis=1), path
        )
    name_column = matches.idxmax()
    second = rows[name_column].iloc[1:2]
    if second.map(lambda head: head and heads_names(head) and sample_key(head) not in keys).any():
        rows = rows.iloc[1:]  # the first row only groups the heads
    if sample_key(rows[name_column].iloc[0]) in keys:  # no header
        rows = pd.concat([pd.DataFrame([[""] * rows.shape[1]], dtype=str), rows])
    table = with_header(rows.drop(columns=name_column)).set_axis(rows[name_column].iloc[1:].map(sample_key))
    absent = matrix.samples.index[~keys.isin(table.index)]
    if len(absent):
        raise InputError(
            f"{path} has no row for {len(absent)} of the matrix's {len(keys)} samples, which stay unmatched: "
            f"{_some(absent)}. Its own names are {_some(rows[name_column].iloc[1:])}. "
            "To leave a sample out, give it a row without a label"
        )
    used = table[table.index.isin(keys)].reset_index(names="\0").drop_duplicates().set_index("\0")
    if used.index.has_duplicates:
        raise InputError(f"{path} has differing rows for {_some(used.index[used.index.duplicated()])}")
    if extra := (~table.index.isin(keys)).sum():
        matrix.notes.append(f"{extra:,} rows of {path.name} are for samples that the matrix does not have.")
    return _add(matrix, used.loc[keys].set_axis(matrix.samples.index))


def _add(matrix: Matrix, table: pd.DataFrame) -> None:
    matrix.samples = matrix.samples.assign(**{column: table[column].to_numpy() for column in table})
    labels = [column for column in table if table.shape[1] == 1 or word(column) in LABEL_WORDS]
    if len(labels) == 1:
        matrix.label_column = labels[0]


def class_columns(samples: pd.DataFrame) -> list[str]:
    """The columns that could be classes, to suggest in a message."""
    return [column for column in samples if 1 < samples[column].nunique() <= max(len(samples) // 2, 2)]


def annotation(samples: pd.DataFrame, name: str, path: Path) -> pd.Series:
    """A column's cells in one spelling, and "" where missing."""
    found = [column for column in samples if column == name] or [c for c in samples if word(c) == word(name)]
    if not found:
        have = ", ".join([*dict.fromkeys([*class_columns(samples), *samples])][:30]) or "none; give --samples"
        raise InputError(f"{path}: the samples have no column '{name}'. They have: {have}")
    cells = samples[found[0]].astype(str).str.replace(r"^b'(.*)'$", r"\1", regex=True)  # Python's bytes, saved as text
    cells = cells.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    return one_spelling(cells.mask(is_missing(cells) & (cells.str.lower() != "none"), "")).rename(found[0])


def labels_of(matrix: Matrix, label: str | None, path: Path) -> pd.Series | None:
    if label == "none":
        return None
    name = matrix.label_column if label in (None, "first", "last", "header") else label
    if name is None and label is not None:
        raise InputError(f"{path}: --label {label} does not apply to this file; name a column")
    if name is None:
        usual = [column for column in matrix.samples if word(column) in LABEL_WORDS]
        name = usual[0] if len(usual) == 1 else None
    return None if name is None else annotation(matrix.samples, name, path)


def patients_of(samples: pd.DataFrame, column: str, pattern: str | None, path: Path) -> pd.Series:
    """The column `sample` is the samples' own names. A pattern's first group, or all its match, is the patient."""
    own_names = word(column) == "sample" and not any(word(name) == "sample" for name in samples)
    cells = samples.index.to_series() if own_names else annotation(samples, column, path)
    if pattern is None:
        return cells
    matches = [re.search(pattern, cell) for cell in cells]
    if unmatched := [cell for cell, match in zip(cells, matches, strict=True) if cell and not match]:
        raise InputError(f"{path}: the patient pattern {pattern!r} does not match {_some(pd.Index(unmatched))}")
    return pd.Series([(match[min(len(match.groups()), 1)] or "") if match else "" for match in matches], cells.index)
