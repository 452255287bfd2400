"""Another matrix's values for the genes that a model knows."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from oncosift.ops.expression.preparation import Normalize, Preparation, Recipe, fit_preparation
from oncosift.ops.expression.scales import (
    COUNTS,
    DESCRIPTIONS,
    INTENSITIES,
    LOGS,
    MixedScalesError,
    Reading,
    Scale,
    UnclearScaleError,
)
from oncosift.pipelines.genes.reading import as_input_error, reading_of
from oncosift.storage.errors import InputError
from oncosift.storage.matrices.expression import Expression
from oncosift.storage.matrices.symbols import gene_keys


def gene_places(genes: np.ndarray, symbols: np.ndarray, other: Expression) -> np.ndarray:
    """Each gene's column in the other matrix, or −1: by its own name, else its symbol's row of highest mean."""
    dataset = other.dataset
    means = np.nan_to_num(pd.DataFrame(dataset["expression"].to_numpy()).mean().to_numpy(), nan=-np.inf)
    highest_first = np.argsort(-means, kind="stable")
    places = np.full(len(genes), -1)
    # `#2` says only where a repeated name stood, so it cannot be matched.
    plain = pd.Series(genes, dtype=str).str.replace(r"#\d+$", "", regex=True)
    for own, theirs in ((plain, "gene"), (symbols, "symbol"), (plain, "symbol"), (symbols, "gene")):
        if (places >= 0).all():
            break
        names = pd.Series(dataset[theirs].to_numpy()[highest_first], dtype=str).str.replace(r"#\d+$", "", regex=True)
        for key in (lambda names: names, gene_keys):
            lookup = pd.Series(highest_first, key(names))
            found = key(pd.Series(own, dtype=str)).map(lookup[~lookup.index.duplicated()]).fillna(-1).to_numpy(int)
            places = np.where(places < 0, found, places)
    return np.where(np.isfinite(means[places]), places, -1)


@dataclass(frozen=True)
class Matched:
    values: np.ndarray  # (sample, the preparation's kept genes), with NaN where missing
    absent: np.ndarray  # of the kept genes
    notes: list[str]


@dataclass(frozen=True)
class Training:
    """What another matrix is matched to."""

    preparation: Preparation
    genes: np.ndarray  # that it reads
    symbols: np.ndarray
    named: bool  # without names, both matrices must be equally wide
    reading: Reading
    knew_codes: bool = True  # a model of format 1 or 2 took every number as a measurement, and knew fewer scales


def prepare_like(training: Training, other: Expression, path: Path) -> Matched:
    preparation = training.preparation
    if training.named != other.dataset.attrs["named_genes"]:
        raise InputError(f"{path}: genes are matched by name, but only one of the two matrices names them")
    notes = [] if training.named else ["Neither matrix names its genes, so they were matched by position."]
    places, reading = gene_places(training.genes, training.symbols, other), _reading(training, other, path)
    stated, absent = other.stated("scale") is not None, places[preparation.kept] < 0
    measured = other.dataset["expression"].to_numpy()[:, places]
    alike = _alike(training, reading.scale, stated, measured[:, places >= 0])
    if other.stated("missing"):
        measured = reading.cleaned(measured)
    elif training.knew_codes:
        # A few samples may not show what their zeros or gaps mean; the training set has.
        codes = training.reading.codes if alike else reading.codes
        if alike and preparation.scale == "mass-spec":
            codes += (0.0,)
        codes += tuple(code for code in reading.codes if code != 0 or preparation.floor != 0)
        measured = Reading(reading.scale, codes, alike and training.reading.missing_is_zero).cleaned(measured)
    raw = np.where(places >= 0, measured, np.nan)
    if alike or preparation.transform == "rank" or (places < 0).all():
        return Matched(preparation.apply_to_read(raw, impute=False), absent, notes)
    mismatch = (
        f"its values are {DESCRIPTIONS[reading.scale]}, but the training values were {DESCRIPTIONS[preparation.scale]}"
    )
    if not stated or not preparation.is_log2 or reading.scale in ("z-score", "proportion", "percent"):
        raise InputError(
            f"{path} is on another scale: {mismatch}. Confirm its scale with --scale, to have both put on log2, "
            "or train with --transform rank, which needs no common scale"
        )
    present = np.flatnonzero(places >= 0)
    # The model's own reference levels the samples afterwards. Counts need their depths first.
    normalize: Normalize | None = None if reading.scale in COUNTS else "none"
    recipe = Recipe(reading.scale, normalize=normalize, max_missing=1, filter_counts=False, keep_constant=True)
    with as_input_error(path):
        to_log2 = fit_preparation(raw[:, present], recipe)[0]
    logged = np.full(raw.shape, np.nan)
    logged[:, present[to_log2.columns]] = to_log2.apply(raw[:, present], impute=False)
    as_log2 = replace(preparation, scale="log2", transform="none", floor=-np.inf)
    notes.append(f"Both were put on log2, as {mismatch}.")
    return Matched(as_log2.apply_to_read(logged, impute=False), absent, notes)


def _reading(training: Training, other: Expression, path: Path) -> Reading:
    """Where the values allow two readings, it is the training set's."""
    rows = np.arange(other.dataset.sizes["sample"])
    with as_input_error(path):
        try:
            return reading_of(other, rows)
        except UnclearScaleError as question:
            if isinstance(question, MixedScalesError) and training.knew_codes:
                raise
            return Reading(training.preparation.scale)


def _alike(training: Training, scale: Scale, stated: bool, values: np.ndarray) -> bool:
    """Whether values of this scale can go through the training set's transform as they are."""
    trained, both = training.preparation.scale, {training.preparation.scale, scale}
    if scale == trained or both <= {*INTENSITIES} or both <= {"log2", "log-ratio"}:
        return True
    if stated:
        return False
    values = values[~np.isnan(values)]
    if both <= {*LOGS, "log2-counts"} or (trained == "z-score" and scale in LOGS):
        return True
    if not training.knew_codes:
        is_whole, is_small = (values == values.round()).all(), np.quantile(np.append(values, 0), 0.999) <= 50
        return bool(
            {"counts": is_whole, "linear": scale in (*COUNTS, *INTENSITIES) and not is_small}.get(trained, is_small)
        )
    # Whole-numbered intensities without a negative one look like counts.
    return scale == "counts" and trained in INTENSITIES and values.min(initial=1) > 0
