"""The `genes` part of a study."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationInfo, WrapValidator, field_validator, model_validator

from oncosift.ops.expression.preparation import Transform
from oncosift.ops.expression.scales import Scale
from oncosift.pipelines.settings import AsText, InputPath, Listed, Named, Settings, from_study_folder, one_message

Names = Annotated[tuple[str, ...], Listed]
Correlation = Literal["pearson", "spearman"]
Threshold = Annotated[
    Annotated[float, Field(ge=0)] | Literal["mean", "significance"],
    WrapValidator(one_message("give a mutual information of 0 or more, mean or significance")),
]


class MatrixSettings(Settings):
    matrix: InputPath
    samples: InputPath | None = None
    label: str | None = None
    patient: str | None = None
    patient_pattern: str | None = None
    genes_in: Literal["rows", "columns"] | None = None
    layer: str | None = None
    symbols: Annotated[Path | str, AsText] | None = None

    @field_validator("symbols", mode="plain")
    @classmethod
    def _file_or_column(cls, value: Any, info: ValidationInfo) -> Path | str | None:
        path = from_study_folder(str(value), info)
        return None if value is None else path if path.is_file() else str(value)

    @model_validator(mode="after")
    def _pattern_is_usable(self) -> Self:
        if self.patient_pattern is not None and self.patient is None:
            raise ValueError("`patient_pattern` needs `patient`, a column or `sample`")
        try:
            re.compile(self.patient_pattern or "")
        except re.error as error:
            raise ValueError(f"`patient_pattern` is no regular expression: {error}") from None
        return self


class PrepareSettings(Settings):
    scale: Scale | None = None
    transform: Transform | None = None
    max_missing: float = Field(0.5, ge=0, le=1)
    filter_counts: bool = True
    keep_constant: bool = False
    keep_repeated: bool = False


class NetworkSettings(Settings):
    correlation: Correlation = "pearson"
    threshold: Threshold = "significance"
    alpha: float = Field(0.05, gt=0, lt=1)
    block_genes: PositiveInt = 4096


class SelectSettings(Settings):
    """What is not given comes from the method."""

    method: Literal["graph", "paper", "pairs", "mrmr", "anova"] = "graph"
    count: PositiveInt = 20
    resamples: int = Field(20, ge=0, le=10_000)
    picking: Literal["top", "mrmr", "pairs"] | None = None
    graph: Literal["c3net", "euclidean", "manhattan", "correlation"] | None = None
    correlation: Correlation | None = None
    threshold: Threshold | None = None
    neighbours: int | None = Field(None, ge=1, le=100)
    signed: bool | None = None
    response: Literal["low-pass", "high-pass", "high-pass-ramp"] | None = None
    order: int | None = Field(None, ge=1, le=100)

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
    reference: str
    covariates: Names = ()
    trend: bool | None = None


class FactorizeSettings(Settings):
    method: Literal["nmf", "gnmf", "rgnmf", "lgnmf"] = "lgnmf"
    rank: Annotated[tuple[PositiveInt, ...], Listed] = Field((20,), min_length=1, max_length=100)
    restarts: int = Field(10, ge=0, le=1000)
    top: PositiveInt = 20
    smoothness: float | None = Field(None, ge=0)
    neighbours: PositiveInt | None = None
    low_rank: float | None = Field(None, ge=0)
    sparsity: float | None = Field(None, ge=0)
    rescale: bool | None = None
    project: MatrixSettings | None = None


class ChainGrid(Settings):
    """Every combination of its lists is a chain."""

    selector: Names = Field(("none",), min_length=1)
    count: Annotated[tuple[PositiveInt, ...], Listed] = ()
    reducer: Names = Field(("none",), min_length=1)
    rank: Annotated[tuple[PositiveInt, ...], Listed] = ()
    classifier: Names = Field(("auto",), min_length=1)


class EvaluateSettings(ChainGrid):
    grids: tuple[ChainGrid, ...] = ()
    validation: Literal["stratified", "grouped", "half"] = "stratified"
    group_by: str | None = None
    folds: int = Field(10, ge=2)
    repeats: int = Field(5, ge=1, le=1000)
    permutations: int = Field(0, ge=0, le=10_000)

    @model_validator(mode="after")
    def _grids_stand_alone(self) -> Self:
        if self.grids and self.model_fields_set & {*ChainGrid.model_fields}:
            raise ValueError("with `grids`, the steps belong inside each grid")
        return self


class TrainSettings(ChainGrid):
    shared_with: MatrixSettings | None = None


class PredictSettings(Settings):
    model: InputPath | None = None
    cohort: MatrixSettings | None = None
    scale: Scale | None = None
    recentre: bool = False
    max_missing_genes: float = Field(0.1, ge=0, lt=1)


class GeneSettings(MatrixSettings):
    classes: Names = ()
    prepare: Annotated[PrepareSettings, Named] = PrepareSettings()
    network: Annotated[NetworkSettings | None, Named] = None
    select: Annotated[SelectSettings | None, Named] = None
    compare: Annotated[CompareSettings | None, Named] = None
    factorize: Annotated[FactorizeSettings | None, Named] = None
    evaluate: Annotated[EvaluateSettings | None, Named] = None
    train: Annotated[TrainSettings | None, Named] = None
    predict: Annotated[PredictSettings | None, Named] = None

    @model_validator(mode="after")
    def _prediction_has_its_inputs(self) -> Self:
        if self.predict and bool(self.predict.model) == bool(self.train):
            raise ValueError("`predict` needs either a `model` or a `train` stage")
        if self.predict and self.train and not self.predict.cohort:
            raise ValueError("`predict` needs a `cohort`: the training samples cannot test their own model")
        return self

    @property
    def annotations(self) -> tuple[str, ...]:
        """The heads that the study names as describing samples."""
        grouping = self.evaluate.group_by if self.evaluate else None
        return (*(self.compare.covariates if self.compare else ()), *filter(None, [grouping]))
