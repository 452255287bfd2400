"""The design that the samples' names and columns show: their classes, patients and batches."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError, some_of
from oncosift.storage.matrices.matrix import Matrix
from oncosift.storage.matrices.vocabulary import LABEL_WORDS, barcode_patient, heads_batches, heads_patients, word
from oncosift.storage.tables.cells import one_spelling

NONE = "none"
_UNKNOWN = (
    *("", "na", "n/a", "#n/a", "nan", "?", "--", "'--", "not reported"),
    *("[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]"),
)
_SIGNS = r"\+{1,3}|\+/?-|-/\+|±"
_NO_PATIENT = ("case", "control", "yes", "no", "true", "false", "patient", "healthy", "normal", "tumor", "tumour")
_NO_CLASS = re.compile(
    r"(sex|gender|age.*|race|ethnicity|rep(licate)?|platformid|instrumentmodel|label|lane)(channel2)?"
)


def class_columns(samples: pd.DataFrame) -> list[str]:
    """The columns that could be classes, to suggest in a message."""
    return [column for column in samples if 1 < samples[column].nunique() <= max(len(samples) // 2, 2)]


def sole_class_column(samples: pd.DataFrame) -> str | None:
    """The one column that could be the classes, where the others cannot or group the samples alike."""
    traits = [column for column in samples if not (heads_patients(column) or heads_batches(column))]
    if samples.shape[1] == 1:
        return traits[0] if traits else None
    candidates = [column for column in class_columns(samples[traits]) if not _NO_CLASS.fullmatch(word(column))]
    groupings = {tuple(samples[column].factorize()[0]) for column in candidates}
    return min(candidates, key=lambda column: samples[column].str.len().max()) if len(groupings) == 1 else None


def annotation(samples: pd.DataFrame, name: str, path: Path, named: Collection[str] = ()) -> pd.Series:
    """A column's cells in one spelling, and "" where missing. The values in `named` are never missing."""
    found = [column for column in samples if column == name] or [c for c in samples if word(c) == word(name)]
    if not found:
        have = ", ".join([*dict.fromkeys([*class_columns(samples), *samples])][:30]) or "none; give --samples"
        raise InputError(f"{path}: the samples have no column '{name}'. They have: {have}")
    cells = samples[found[0]].astype(str).str.replace(r"^b'(.*)'$", r"\1", regex=True)  # Python's bytes, saved as text
    cells = cells.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True).str.replace(r"^[−–]$", "-", regex=True)
    lower = cells.str.lower()
    missing = lower.isin(_UNKNOWN)
    # `-` beside `+`, or `null` beside `WT` alone, is a class. Beside two other classes it is a blank.
    others = lower[~missing & ~lower.isin(["-", "null"])]
    if others.nunique() > 1:
        missing |= (lower == "null") & ~others.isin(["wt", "wild type", "wild-type", "wildtype"]).any()
        missing |= (lower == "-") & ~others.str.fullmatch(_SIGNS).any()
    missing &= ~lower.isin([value.lower() for value in named])
    return one_spelling(cells.mask(missing, "")).rename(found[0])


def labels_of(matrix: Matrix, label: str | None, classes: Collection[str], path: Path) -> pd.Series | None:
    """Each sample's class, named after its column. `classes` are those that the user has named."""
    if label == NONE:
        return None
    name = matrix.label_column if label in (None, "first", "last", "header") else label
    if name is None and label is not None:
        raise InputError(f"{path}: --label {label} does not apply to this file; name a column")
    if name is None:
        usual = [column for column in matrix.samples if word(column) in LABEL_WORDS]
        name = usual[0] if len(usual) == 1 else None
    return None if name is None else annotation(matrix.samples, name, path, classes)


def stated_patients(samples: pd.DataFrame, column: str, pattern: str | None, path: Path) -> pd.Series:
    """The column `sample` is the samples' own names. A pattern's first group, or all its match, is the patient."""
    own_names = word(column) == "sample" and not any(word(name) == "sample" for name in samples)
    cells = samples.index.to_series() if own_names else annotation(samples, column, path)
    if pattern is None:
        return one_spelling(cells)
    matches = [re.search(pattern, cell) for cell in cells]
    if unmatched := [cell for cell, match in zip(cells, matches, strict=True) if cell and not match]:
        raise InputError(f"{path}: the patient pattern {pattern!r} does not match {some_of(unmatched)}")
    names = [(match[min(len(match.groups()), 1)] or "") if match else "" for match in matches]
    return one_spelling(pd.Series(names, cells.index, str))


def evident_patients(samples: pd.DataFrame, label_column: str | None, path: Path) -> tuple[np.ndarray, str]:
    """Each sample's patient or "", and what showed them: a usual column, barcodes, or names that repeat."""
    names = samples.index.to_series().str.replace(r"#\d+$", "", regex=True)
    sources = {}
    for column in samples:
        if heads_patients(column) and column != label_column:
            cells = annotation(samples, column, path)
            is_a_trait = {*cells.str.lower()} <= {"", "0", "1"} and len(cells) > 6
            if not is_a_trait and not cells.str.lower().isin(_NO_PATIENT).any():
                sources[f"the column '{column}'"] = cells.mask(cells.str.lower().isin(["unknown", NONE]), "")
    sources["the barcodes"] = names.map(barcode_patient)
    sources["names that repeat"] = names.where(names.duplicated(keep=False), "")
    # The first that groups any samples leads, and the others fill its blanks.
    order = sorted(sources, key=lambda source: not sources[source][sources[source] != ""].duplicated().any())
    patients = np.full(len(samples), "", object)
    for source in order:
        patients = np.where(patients == "", sources[source].to_numpy(object), patients)
    return patients, next((source for source in order if (sources[source] != "").any()), "")


def batch_column(samples: pd.DataFrame, stated: str | None, label_column: str | None, path: Path) -> str | None:
    """The stated column, or else the first under a usual header that groups the samples."""
    if stated is not None:
        return None if stated == NONE else str(annotation(samples, stated, path).name)
    usual = [column for column in samples if heads_batches(column) and column != label_column]
    grouping = [column for column in usual if 1 < annotation(samples, column, path).nunique() < len(samples)]
    return min(grouping, key=lambda column: "batch" not in word(column), default=None)


def drop_class_codes(matrix: Matrix, labels: pd.Series) -> None:
    """A "gene" at the table's edge that is one whole number in each class only repeats the label."""
    classes = labels.mask(labels == "").factorize()[0]
    if not matrix.named_genes or np.bincount(classes + 1)[1:].max(initial=0) < 4 or classes.max() < 1:
        return
    places = np.unique(np.r_[:30, -30:0] % len(matrix.genes))
    by_class = pd.DataFrame(matrix.values[classes >= 0][:, places]).groupby(classes[classes >= 0])
    low, high = by_class.min(), by_class.max()
    is_code = ((low == high) & (low == low.round())).all() & (low.nunique() > 1)
    forms = matrix.genes.index[places].str.replace(r"\d+", "0", regex=True)  # `G7` among `G1` and `G2` is a gene
    codes = places[is_code.to_numpy() & ~forms.duplicated(keep=False)]
    matrix.keep_genes(~np.isin(np.arange(len(matrix.genes)), codes), "not a gene", "it is a code for the classes")
