"""What a sheet and a matrix hold, as far as it decides which stages can run."""

import re
from pathlib import Path
from typing import Any

from oncosift.pipelines.genes.settings import MatrixSettings
from oncosift.pipelines.settings import validated
from oncosift.storage.images.sheet import is_training_row, read_sheet
from oncosift.storage.matrices.design import class_columns
from oncosift.storage.matrices.expression import MatrixSource, read_expression

_NORMAL = re.compile(r"(?<![a-z])(normal|healthy|control|ctrl|benign|adjacent|non.?tumou?r|non.?cancer)", re.I)


def describe_sheet(path: Path) -> dict[str, Any]:
    sheet = read_sheet(path)
    sheet.table.finish()
    rows, training = sheet.rows, sheet.rows[is_training_row(sheet.rows)]
    proteins = training["locations"].str.get_dummies(";").groupby(training["protein"]).max().sum()
    lone = proteins.index[proteins == 1].tolist()
    return {
        "path": path,
        "rows": len(rows),
        "proteins": rows["protein"].nunique(),
        "has_images": sheet.features is None,
        "can_train": training["locations"].nunique() > 1,
        "has_cancer": {*rows["condition"]} == {"normal", "cancer"},
        "lone_locations": lone,
        "by_tissue": len(lone) == len(proteins)
        and training["tissue"].nunique() > 1
        and (training["tissue"] != "").all(),
    }


def describe_matrix(path: str, reading: dict[str, Any]) -> dict[str, Any]:
    settings = validated(MatrixSettings, {"matrix": path} | {key: value for key, value in reading.items() if value})
    expression = read_expression(MatrixSource(**dict(settings)))
    dataset, annotations = expression.dataset, expression.annotations()
    labels = dataset["label"].to_series()
    counts = labels[labels != ""].value_counts()
    classes = counts.index[counts > 1].tolist()
    normals = [name for name in classes if _NORMAL.search(name)]
    sources = (name for name in annotations if dataset.attrs["patients_from"] == f"the column '{name}'")
    patient = (
        next(sources, None) if dataset["patient"].to_series().replace("", None).dropna().duplicated().any() else None
    )
    return {
        "given": {key: value for key, value in settings if value is not None},
        "samples": dataset.sizes["sample"],
        "genes": dataset.sizes["gene"],
        "classes": classes if len(classes) > 1 else [],
        # Which class is the normal one decides every sign, so it is taken only where the names leave no doubt.
        "reference": normals[0] if len(normals) == 1 else None,
        "label_columns": class_columns(annotations)[:8],
        "patient": None if settings.patient else patient,
    }
