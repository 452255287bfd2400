"""The `genes` part of a study."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationInfo, WrapValidator, field_validator, model_validator

from oncosift.ops.expression.preparation import Normalize, Transform
from oncosift.ops.expression.scales import Scale
from oncosift.pipelines.settings import (
    AsText,
    InputFiles,
    InputPath,
    Listed,
    Name,
    Named,
    Settings,
    one_message,
    path_or_object,
)

Names = Annotated[tuple[Name, ...], Listed]
Correlation = Literal["pearson", "spearman"]
Threshold = Annotated[
    Annotated[float, Field(ge=0)] | Literal["mean", "significance"],
    WrapValidator(one_message("give a mutual information of 0 or more, mean or significance")),
]


class MatrixSettings(Settings):
    matrix: InputFiles = Field(
        description="An expression matrix, a folder or list of per-sample files, or the results.zarr of an earlier run."
    )
    samples: InputFiles | None = Field(None, description="A sample table, several, a series matrix or a CLS file.")
    label: str | None = Field(None, description="The classes: a column's name, first, last, header or none.")
    patient: str | None = Field(None, description="A column, `sample` for the samples' names, or none.")
    patient_pattern: str | None = Field(None, description="The part of that column which names the patient.")
    batch: str | None = Field(None, description="The column of batches, or none. By default one with a usual header.")
    cells: Literal["sum", "each"] | None = Field(
        None, description="Sum single cells by patient and class, or take each as a sample."
    )
    missing: Name | None = Field(
        None, description="The numbers that stand for not measured, or none. By default they are recognised."
    )
    genes_in: Literal["rows", "columns"] | None = Field(
        None, description="The orientation, if the file does not show it."
    )
    layer: str | None = Field(None, description="Which of several quantities, layers, variables or sheets.")
    symbols: Annotated[Path | str, AsText] | None = Field(
        None, description="A table from probes to symbols, or the matrix's own column."
    )

    @field_validator("symbols", mode="plain", json_schema_input_type=str)
    @classmethod
    def _file_or_column(cls, value: Any, info: ValidationInfo) -> Path | str | None:
        if hasattr(value, "shape"):
            return path_or_object(value, info)
        path = path_or_object(str(value), info)
        return None if value is None else path if path.is_file() else str(value)

    @field_validator("missing")
    @classmethod
    def _numbers_or_none(cls, value: str | None) -> str | None:
        if value is None or value.strip().lower() == "none":
            return value and "none"
        try:
            return ",".join(str(float(code)) for code in value.split(","))
        except ValueError:
            raise ValueError("give numbers, with commas between them, or none") from None

    @model_validator(mode="after")
    def _pattern_is_usable(self) -> Self:
        if self.patient_pattern is not None and self.patient in (None, "none"):
            raise ValueError("`patient_pattern` needs `patient`, a column or `sample`")
        try:
            re.compile(self.patient_pattern or "")
        except re.error as error:
            raise ValueError(f"`patient_pattern` is no regular expression: {error}") from None
        return self


class PrepareSettings(Settings):
    scale: Scale | None = Field(None, description="By default it is recognised.")
    transform: Transform | None = Field(None, description="By default it follows the scale.")
    normalize: Normalize | None = Field(None, description="Between samples. By default it follows the data.")
    max_missing: float = Field(0.5, ge=0, le=1, description="Leave out genes that miss more in every class.")
    filter_counts: bool = Field(True, description="Leave out genes with few counts.")
    keep_constant: bool = Field(False, description="Keep genes that never vary.")
    keep_repeated: bool = Field(False, description="Keep every row of a gene, not only the highest.")


class NetworkSettings(Settings):
    correlation: Correlation = Field("pearson", description="From which mutual information is estimated.")
    threshold: Threshold = Field("significance", description="The least mutual information of an edge.")
    alpha: float = Field(0.05, gt=0, lt=1, description="The chance of any false edge, for `significance`.")
    block_genes: PositiveInt = Field(4096, description="Genes in a task; it has no effect on the edges.")


class SelectSettings(Settings):
    """What is not given comes from the method."""

    method: Literal["graph", "paper", "pairs", "mrmr", "anova"] = Field(
        "graph", description="Fills in the graph, the filter and the picking."
    )
    count: PositiveInt = Field(20, description="How many genes.")
    resamples: int = Field(20, ge=0, le=10_000, description="Runs behind each gene's selection frequency.")
    picking: Literal["top", "mrmr", "pairs"] | None = Field(None, description="How genes are picked from their scores.")
    graph: Literal["c3net", "euclidean", "manhattan", "correlation"] | None = Field(
        None, description="C3NET, or nearest neighbours by a distance."
    )
    correlation: Correlation | None = Field(None, description="Of C3NET.")
    threshold: Threshold | None = Field(None, description="C3NET's least mutual information.")
    neighbours: int | None = Field(None, ge=1, le=100, description="Of the nearest-neighbour graphs.")
    signed: bool | None = Field(None, description="Edges carry the sign of the correlation.")
    response: Literal["low-pass", "high-pass", "high-pass-ramp"] | None = Field(None, description="The filter's shape.")
    order: int | None = Field(None, ge=1, le=100, description="The filter's order.")

    def filter_changes(self) -> dict[str, Any]:
        return self.model_dump(exclude={"method", "count", "resamples", "picking"}, exclude_none=True)

    @model_validator(mode="after")
    def _graph_settings_need_a_graph(self) -> Self:
        if self.method not in ("graph", "paper") and self.filter_changes():
            raise ValueError(
                f"the method {self.method} uses no graph, so {', '.join(self.filter_changes())} cannot apply"
            )
        return self


class CompareSettings(Settings):
    reference: Name = Field(description="The class that the others are compared with.")
    covariates: Names = Field((), description="Columns to adjust for, such as batch.")
    trend: bool | None = Field(None, description="Let the prior variance follow the mean; for counts and TPM.")
    equal_variances: bool | None = Field(
        None, description="Pool the classes' variances; by default unless that overstates the evidence."
    )


class FactorizeSettings(Settings):
    method: Literal["nmf", "gnmf", "rgnmf", "lgnmf"] = Field("lgnmf", description="The member of the NMF family.")
    rank: Annotated[tuple[PositiveInt, ...], Listed] = Field(
        (20,), min_length=1, max_length=100, description="One, or several to take the most stable of."
    )
    restarts: int = Field(10, ge=0, le=1000, description="Random starts for each rank.")
    top: PositiveInt = Field(20, description="Genes to list for each metagene.")
    smoothness: float | None = Field(None, ge=0, description="The weight of the samples' graph.")
    neighbours: PositiveInt | None = Field(None, description="Of each sample in that graph.")
    low_rank: float | None = Field(None, ge=0, description="LGNMF's weight of the nuclear norm.")
    sparsity: float | None = Field(None, ge=0, description="RGNMF's weight of the L1 norms.")
    rescale: bool | None = Field(None, description="Scale each gene to 0..1 first.")
    project: MatrixSettings | None = Field(None, description="Another matrix, whose samples get coordinates too.")


class ChainGrid(Settings):
    """Every combination of its lists is a chain."""

    selector: Names = Field(("none",), min_length=1, description="none, graph, paper, pairs, mrmr or anova.")
    count: Annotated[tuple[PositiveInt, ...], Listed] = Field((), description="Genes to select.")
    reducer: Names = Field(("none",), min_length=1, description="none, nmf, gnmf, rgnmf, lgnmf, pca or lle.")
    rank: Annotated[tuple[PositiveInt, ...], Listed] = Field((), description="Dimensions to reduce to.")
    classifier: Names = Field(("auto",), min_length=1, description="Such as auto, lcsr-lsc, svm or knn:n_neighbors=1.")


class EvaluateSettings(ChainGrid):
    grids: tuple[ChainGrid, ...] = Field((), description="Several grids of steps, in place of one.")
    validation: Literal["stratified", "grouped", "half"] = Field("stratified", description="How samples are split.")
    group_by: str | None = Field(None, description="Also keep each of this column's values in one fold.")
    folds: int = Field(10, ge=2, description="Folds of each repeat.")
    repeats: int = Field(5, ge=1, le=1000, description="Each with other folds.")
    permutations: int = Field(0, ge=0, le=10_000, description="Shuffles of the labels, for a p-value.")

    @model_validator(mode="after")
    def _grids_stand_alone(self) -> Self:
        if self.grids and self.model_fields_set & {*ChainGrid.model_fields}:
            raise ValueError("with `grids`, the steps belong inside each grid")
        return self


class TrainSettings(ChainGrid):
    shared_with: MatrixSettings | None = Field(None, description="Use only the genes that this matrix has too.")


class PredictSettings(Settings):
    model: InputPath | None = Field(None, description="A stored model, in place of `train`.")
    cohort: MatrixSettings | None = Field(None, description="The matrix to classify, if not the study's own.")
    scale: Scale | None = Field(None, description="Confirms the cohort's scale.")
    recentre: bool = Field(False, description="Move each gene to its training mean and spread.")
    max_missing_genes: float = Field(
        0.1, ge=0, lt=1, description="Refuse if a larger share of the model's genes is absent."
    )


class GeneSettings(MatrixSettings):
    classes: Names = Field((), description="Use only these classes.")
    prepare: Annotated[PrepareSettings, Named] = Field(
        PrepareSettings(), description="How values are transformed and genes filtered."
    )
    network: Annotated[NetworkSettings | None, Named] = Field(
        None, description="Link each gene to its closest partner (C3NET)."
    )
    select: Annotated[SelectSettings | None, Named] = Field(
        None, description="Choose the genes that best tell the classes apart."
    )
    compare: Annotated[CompareSettings | None, Named] = Field(
        None, description="Test every gene against a reference class."
    )
    factorize: Annotated[FactorizeSettings | None, Named] = Field(None, description="Find metagenes.")
    evaluate: Annotated[EvaluateSettings | None, Named] = Field(None, description="Cross-validate classifiers.")
    train: Annotated[TrainSettings | None, Named] = Field(None, description="Train one classifier on all samples.")
    predict: Annotated[PredictSettings | None, Named] = Field(None, description="Classify a cohort.")

    @model_validator(mode="after")
    def _prediction_has_its_inputs(self) -> Self:
        if self.predict and bool(self.predict.model) == bool(self.train):
            raise ValueError("`predict` needs either a `model` or a `train` stage")
        if self.predict and self.train and not self.predict.cohort:
            raise ValueError("`predict` needs a `cohort`: the training samples cannot test their own model")
        return self

    @property
    def named_classes(self) -> tuple[str, ...]:
        return (*self.classes, self.compare.reference) if self.compare else self.classes

    @property
    def annotations(self) -> tuple[str, ...]:
        """The columns that the study names as describing samples."""
        grouping = self.evaluate.group_by if self.evaluate else None
        return (*(self.compare.covariates if self.compare else ()), *filter(None, [grouping]))
