"""The samples that an analysis uses, their design, and their normalized values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from oncosift.ops.expression import counts
from oncosift.ops.expression.batches import are_unbalanced, batch_offsets
from oncosift.ops.expression.normalization import FEWEST_GENES
from oncosift.ops.expression.preparation import (
    PREPARATION_VERSION,
    REASONS,
    Normalize,
    Preparation,
    Recipe,
    fit_preparation,
)
from oncosift.ops.expression.scales import COUNTS, DESCRIPTIONS, INTENSITIES, LOGS, Reading
from oncosift.ops.statistics.folds import joined_groups
from oncosift.pipelines.genes.reading import as_input_error, assumptions, expression, reading_of
from oncosift.pipelines.genes.settings import PrepareSettings
from oncosift.pipelines.genes.single_cells import are_single_cells, summed_by_patient
from oncosift.pipelines.run import Outcome, Run
from oncosift.storage.digests import digest_bytes, digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.matrices.design import annotation, class_columns
from oncosift.storage.matrices.expression import Expression
from oncosift.storage.tables.pieces import Skipped

MAX_CLASSES = 100
_FEWEST_SAMPLES = 3
_TRANSFORMED = {
    "log-cpm": " and taken as log2 CPM",
    "log": " and taken as log2",
    "arcsinh": " and transformed by arcsinh",
    "rank": " and replaced by their ranks",
    "none": "",
}


def patient_numbers(named: np.ndarray) -> np.ndarray:
    """A sample without a named patient is a patient of its own."""
    return np.unique(np.where(named == "", -1 - np.arange(len(named)), pd.factorize(named)[0]), return_inverse=True)[1]


def class_counts(labels: np.ndarray) -> str:
    counts = Counter(labels).most_common()
    listed = ", ".join(f"{name or 'no label'} {count}" for name, count in counts[:12])
    return f"{listed}, …" if len(counts) > 12 else listed


@dataclass(frozen=True)
class Cohort:
    path: Path
    expression: Expression
    rows: np.ndarray
    settings: PrepareSettings
    inputs: dict[str, str]  # the hashes of the matrix and of the choice of samples
    left_out: list[Skipped]
    supervised: bool = False
    for_a_model: bool = False
    genes_left_out: Sequence[Skipped] = ()

    def of_samples(self, name: str) -> np.ndarray:
        return self.expression.dataset[name].to_numpy()[self.rows]

    def annotation(self, name: str) -> pd.Series:
        return annotation(self.expression.annotations(), name, self.path).iloc[self.rows]

    @cached_property
    def reading(self) -> Reading:
        with as_input_error(self.path):
            return reading_of(self.expression, self.rows)

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe(
            scale=self.reading.scale,
            normalize=cast(Normalize | None, self.expression.stated("normalize")),
            zero_is_undetected=self.reading.missing_is_zero,
            pooled_reference=self.for_a_model,
            **self.settings.model_dump(exclude={"scale", "normalize"}),
        )

    @property
    def key(self) -> dict[str, str]:
        """What any analysis of it depends on."""
        return self.inputs | {"the normalization": digest_values(vars(self.recipe), PREPARATION_VERSION)}

    @cached_property
    def raw(self) -> np.ndarray:
        """With NaN in place of any code for "not measured"."""
        values = self.expression.dataset["expression"].to_numpy()
        return self.reading.cleaned(values if len(self.rows) == len(values) else values[self.rows])

    @cached_property
    def class_names(self) -> list[str]:
        return sorted(
            {*self.of_samples("label")}, key=lambda name: (len(name) if name.isdigit() else 0, name.casefold())
        )

    @cached_property
    def classes(self) -> np.ndarray:
        return pd.Index(self.class_names).get_indexer(self.of_samples("label"))

    @cached_property
    def patients(self) -> np.ndarray:
        return patient_numbers(self.of_samples("patient"))

    @cached_property
    def groups(self) -> np.ndarray:
        """What may not be split across folds: one patient's samples, and identical samples."""
        return joined_groups(self.patients, np.array([digest_bytes(row.tobytes()) for row in self.raw]))

    @property
    def batch_column(self) -> str | None:
        return self.expression.dataset.attrs["batch_column"]

    @cached_property
    def batches(self) -> np.ndarray:
        """From 0. The samples without a batch are one batch."""
        return self.annotation(self.batch_column).factorize()[0] if self.batch_column else np.zeros_like(self.rows)

    def batches_to_centre(self, outcome: Outcome) -> np.ndarray | None:
        """The batches, if a selector or classifier could tell the classes from them."""
        if not are_unbalanced(self.classes, self.batches):
            return None
        outcome.notes.append(
            f"The classes are spread unevenly over '{self.batch_column}', so each batch was centred before genes "
            "were selected or classifiers fitted; --batch none turns that off."
        )
        return self.batches

    def without_batch_effects(self, values: np.ndarray, outcome: Outcome) -> np.ndarray:
        batches = self.batches_to_centre(outcome)
        return values if batches is None else values - batch_offsets(values, batches, batches.max() + 1)[batches]

    @cached_property
    def symbols(self) -> np.ndarray:
        return pd.factorize(self.expression.dataset["symbol"].to_numpy())[0]

    def gene_names(self, columns: np.ndarray) -> np.ndarray:
        return self.expression.dataset["gene" if self.recipe.keep_repeated else "symbol"].to_numpy()[columns]

    @cached_property
    def _fitted(self) -> tuple[Preparation, np.ndarray, np.ndarray]:
        with as_input_error(self.path):
            return fit_preparation(self.raw, self.recipe, self.classes if self.supervised else None, self.symbols)

    @property
    def preparation(self) -> Preparation:
        return self._fitted[0]

    def prepared(self, outcome: Outcome, impute: bool = True) -> tuple[Preparation, np.ndarray, np.ndarray]:
        """The step fitted on all these samples, their values and the genes' names. `outcome` hears what it did."""
        preparation, values, reasons = self._fitted
        dropped = np.flatnonzero(reasons)
        names = self.expression.dataset["gene"].to_numpy()[dropped]
        genes: list[Skipped] = [
            (name, None, REASONS[why], "gene") for name, why in zip(names, reasons[dropped], strict=True)
        ]
        outcome.excluded += [*self.left_out, *self.genes_left_out, *genes]
        sentences = [
            f"Analysed {len(values):,} samples × {values.shape[1]:,} genes: {DESCRIPTIONS[preparation.scale]}, "
            f"{self._normalized()}{_TRANSFORMED[preparation.transform]}."
        ]
        if cells := self.expression.dataset.attrs.get("summed_cells"):
            sentences.append(f"The samples are {cells:,} single cells, summed by patient and class.")
        for kind, items in (("Genes", genes), ("Samples", self.left_out)):
            sentences += [
                f"{kind} left out as {why}: {count:,}." for why, count in Counter(x[2] for x in items).items()
            ]
        outcome.notes += [*assumptions(self.reading), " ".join(sentences)]
        return preparation, preparation.filled(values) if impute else values, self.gene_names(preparation.columns)

    def _normalized(self) -> str:
        preparation = self.preparation
        if preparation.normalization.method != "none":
            return f"{preparation.normalization.method}-normalized"
        if len(preparation.reference):
            return "normalized by TMM"
        if len(preparation.normalization.reference):
            return "level as they are"
        if preparation.scale in (*INTENSITIES, *LOGS) and len(preparation.read) < FEWEST_GENES:
            return "too few to normalize by"
        return "not normalized"


def all_samples(run: Run) -> Cohort:
    """Those of the chosen classes, if the study chooses. Single cells are summed only if the user has said so."""
    data = run.once(expression)
    return _cohort(run, run.once(_summed_cells) if data.stated("cells") == "sum" else data)


def labelled_samples(run: Run) -> Cohort:
    """Those of the classes that can be compared, with single cells summed by patient."""
    data = run.once(expression)
    _require_labels(data.dataset["label"].to_numpy(), run.genes.matrix, class_columns(data.annotations()))
    cohort = _cohort(run, run.once(_summed_cells)) if are_single_cells(data) else run.once(all_samples)
    labels = cohort.of_samples("label")
    cohort = _without(cohort, labels == "", "unlabelled", "it has no label")
    alone = ~pd.Index(cohort.of_samples("label")).duplicated(keep=False)
    cohort = replace(_without(cohort, alone, "alone in their class", "a class needs two samples"), supervised=True)
    if not 2 <= len(cohort.class_names) <= MAX_CLASSES:
        summed = ", once the cells are summed by patient" if cohort.expression is not data else ""
        raise InputError(
            f"{cohort.path}: from 2 to {MAX_CLASSES} classes of two or more samples are needed; "
            f"the labels are {class_counts(labels)}{summed}"
        )
    _require_mixed_batches(cohort)
    _require_known_depths(cohort)
    return cohort


def model_samples(run: Run) -> Cohort:
    """The labelled samples, normalized without any one sample's own counts as the reference."""
    cohort = run.once(labelled_samples)
    return replace(cohort, for_a_model=True) if cohort.reading.scale in COUNTS or cohort.recipe.transform else cohort


def _summed_cells(run: Run) -> Expression:
    return summed_by_patient(run.once(expression), run.genes.matrix)


def _cohort(run: Run, data: Expression) -> Cohort:
    settings, read = run.genes, run.once(expression)
    labels, values = (data.dataset[name].to_numpy() for name in ("label", "expression"))
    chosen = [find_class(name, labels, settings.matrix) for name in settings.classes]
    inputs = {"the matrix": read.digest, "the choice of classes": digest_values(sorted(chosen))}
    left_out = [] if data is read else data.skipped
    cohort = Cohort(settings.matrix, data, np.arange(len(labels)), settings.prepare, inputs, left_out)
    highest = np.fmax.reduce(values, axis=1)
    is_empty = np.isnan(highest) | ((highest == 0) & (np.fmin.reduce(values, axis=1) == 0) & (values.shape[1] > 2))
    cohort = _without(cohort, is_empty, "empty", "it has no values but zeros")
    if chosen:
        cohort = _without(
            cohort, ~np.isin(cohort.of_samples("label"), chosen), "not chosen", "its class is not among `classes`"
        )
    if len(cohort.rows) < _FEWEST_SAMPLES:
        summed = "" if data is read else ", once the cells are summed by patient"
        raise InputError(
            f"{settings.matrix}: {_FEWEST_SAMPLES} or more samples are needed, and there are {len(cohort.rows)}{summed}"
        )
    return cohort


def find_class(name: str, labels: np.ndarray, path: Path) -> str:
    _require_labels(labels, path, [])
    found = [label for label in {*labels} if label.casefold() == " ".join(name.split()).casefold()]
    if not found:
        raise InputError(f"{path} has no class '{name}'; the labels are {class_counts(labels)}")
    return str(found[0])


def _require_labels(labels: np.ndarray, path: Path, candidates: list[str]) -> None:
    if (labels == "").all():
        hint = f" Columns that could hold them: {', '.join(candidates[:30])}" if candidates else ""
        raise InputError(
            f"{path}: the samples have no labels; give --label, with --samples if they are in another file.{hint}"
        )


def _require_mixed_batches(cohort: Cohort) -> None:
    """Two classes can be compared only if they share a batch, or are linked by classes that do."""
    linked = joined_groups(cohort.classes, cohort.batches) if cohort.batches.any() else cohort.batches
    if linked.any():
        labels = cohort.of_samples("label")
        sides = (", ".join(sorted({*labels[rows]})) for rows in (linked == 0, linked != 0))
        raise InputError(
            f"{cohort.path}: the batches in '{cohort.batch_column}' are confounded with the classes: no batch of "
            f"{' holds '.join(sides)}, so a difference between them may be the batch's. "
            "Choose --classes that share batches; or, if that column does not affect the values, give --batch none"
        )


def _require_known_depths(cohort: Cohort) -> None:
    recipe = cohort.recipe
    by_tmm = recipe.scale == "counts" and recipe.normalize is None and recipe.transform in (None, "log-cpm")
    if by_tmm and counts.depth_may_be_biology(cohort.raw, cohort.classes):
        raise InputError(
            f"{cohort.path}: most of its {cohort.raw.shape[1]} genes are higher in one class, and so few cannot "
            "show whether that is biology or sequencing depth. Give all the genes' counts; or --normalize none "
            "if the depths are equal, or --normalize tmm if most of these genes do not change"
        )


def _without(cohort: Cohort, dropped: np.ndarray, reason: str, detail: str) -> Cohort:
    if not dropped.any():
        return cohort
    items: list[Skipped] = [(name, None, reason, detail) for name in cohort.of_samples("sample")[dropped]]
    return replace(cohort, rows=cohort.rows[~dropped], left_out=cohort.left_out + items)
