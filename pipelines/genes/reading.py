"""The matrix that a study names, read once for all its stages, and the kind of its values."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from oncosift.ops.expression.scales import Reading, Scale, recognise
from oncosift.pipelines.genes.settings import MatrixSettings
from oncosift.pipelines.run import Run
from oncosift.storage.errors import InputError
from oncosift.storage.matrices.expression import Expression, MatrixSource, read_expression


@contextmanager
def as_input_error(path: Path) -> Iterator[None]:
    """The mathematics refuses unfit data with a ValueError that names the cause."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def read_matrix(run: Run, settings: MatrixSettings, **from_study: Any) -> Expression:
    """`from_study` are the fields of `MatrixSource` that other parts of the study give."""
    fields = {name: getattr(settings, name) for name in MatrixSettings.model_fields}
    expression = read_expression(MatrixSource(**fields, **from_study))
    # Objects in memory all have one name.
    names = (str(settings.matrix) + (f" {number}" if number > 1 else "") for number in range(1, len(run.inputs) + 2))
    run.inputs[next(name for name in names if run.inputs.get(name) in (None, expression.digest))] = expression.digest
    return expression


def expression(run: Run) -> Expression:
    genes = run.genes
    predicts_it = genes.predict is not None and genes.predict.cohort is None
    return read_matrix(
        run,
        genes,
        scale=genes.prepare.scale or (genes.predict.scale if genes.predict and predicts_it else None),
        normalize=genes.prepare.normalize,
        annotations=genes.annotations,
        classes=genes.named_classes,
    )


def reading_of(data: Expression, rows: np.ndarray) -> Reading:
    """The kind of these samples' values.

    Raises `UnclearScaleError` where it must be asked for.
    """
    dataset, stated = data.dataset, cast(Scale | None, data.stated("scale"))
    values, names = dataset["expression"].to_numpy(), dataset["sample"].to_numpy()
    hint = "ln" if dataset.attrs["natural_log"] else dataset.attrs["scale_hint"]
    missing = data.stated("missing")
    codes = None if missing is None else tuple(float(code) for code in missing.split(",") if code != "none")
    reading = recognise(values if len(rows) == len(values) else values[rows], stated, hint, names[rows].tolist(), codes)
    if reading.scale == "log-ratio" and not stated and len(rows) < len(values):
        # Some of a cohort's z-scores are no longer standard among themselves.
        with_the_rest = recognise(values, hint=hint) if np.nanmax(np.abs(values)) < 100 else reading
        return replace(reading, scale="z-score") if with_the_rest.scale == "z-score" else reading
    return reading


def assumptions(reading: Reading) -> list[str]:
    """Sentences on what was taken for "not measured" and "not detected"."""
    lines = []
    if reading.codes:
        lines.append(
            f"{' and '.join(f'{code:g}' for code in reading.codes)} is taken for a value that was not measured."
        )
    if reading.missing_is_zero:
        lines.append("A missing value is taken for a gene that was not detected, since only faint genes have them.")
    return lines
