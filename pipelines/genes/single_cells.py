"""Recognising single cells, and summing them into one sample for each patient and class."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from oncosift.ops.expression.cells import look_like_single_cells, pseudobulk
from oncosift.ops.expression.scales import COUNTS, INTENSITIES, LOGS
from oncosift.pipelines.genes.reading import as_input_error, reading_of
from oncosift.storage.errors import InputError
from oncosift.storage.matrices.expression import Expression
from oncosift.storage.matrices.vocabulary import look_like_cells


def are_single_cells(data: Expression) -> bool:
    """By what the user has said, by barcodes, or by the zeros. With `--cells each` they count as samples."""
    if stated := data.stated("cells"):
        return stated == "sum"
    names = data.dataset["sample"].to_numpy()
    has_barcodes = len(names) >= 200 and look_like_cells(names)
    return has_barcodes or look_like_single_cells(data.dataset["expression"].to_numpy())


def summed_by_patient(data: Expression, path: Path) -> Expression:
    """Cells without a patient are left out. An annotation in which a sample's cells differ becomes empty."""
    dataset = data.dataset
    patients, labels = (dataset[name].to_numpy() for name in ("patient", "label"))
    rows = np.flatnonzero(patients != "")
    groups, pairs = pd.MultiIndex.from_arrays([patients[rows], labels[rows]]).factorize() if len(rows) else (rows, [])
    if 2 * len(pairs) > len(rows) or not len(rows):
        raise InputError(
            f"{path} holds single cells, and one patient's cells are not independent samples. Give --patient COLUMN, "
            "and they are summed by patient and class (pseudobulk); or give a folder with a 10x matrix for each "
            "sample. If its columns are independent samples, give --cells each"
        )
    with as_input_error(path):
        scale = reading_of(data, rows).scale
    values = dataset["expression"].to_numpy()
    if scale not in (*COUNTS, *INTENSITIES, *LOGS) or np.nanmin(values) < 0:
        raise InputError(f"{path}: its cells are scaled, and cannot be summed; give their counts, with --layer")
    sums, scale = pseudobulk(values if len(rows) == len(values) else values[rows], scale, groups)
    by_sample = data.annotations().iloc[rows].groupby(groups)
    annotations = by_sample.first().where(by_sample.nunique() == 1, "")
    summed = dataset.isel(sample=rows[np.unique(groups, return_index=True)[1]]).assign(
        expression=(("sample", "gene"), sums),
        sample_annotations=(("sample", "sample_field"), annotations.to_numpy(object)),
        sample=np.array([" ".join(pair).strip() for pair in pairs], object),
    )
    summed = summed.assign_attrs(
        stated=dataset.attrs["stated"] | {"scale": scale, "cells": "each"}, summed_cells=len(rows)
    )
    unassigned = dataset["sample"].to_numpy()[patients == ""]
    return replace(data, dataset=summed, skipped=[(name, None, "no patient", "cell") for name in unassigned])
