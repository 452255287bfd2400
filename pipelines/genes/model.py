"""A gene model: the fitted normalization and filtering, the chosen genes, and the fitted reducer and classifier."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from oncosift.ops.classification.chains import NONE, Chain, fit_step
from oncosift.ops.classification.fitted import FittedStep, as_arrays
from oncosift.ops.classification.novelty import ClassSummary
from oncosift.ops.expression.normalization import Normalization
from oncosift.ops.expression.preparation import Preparation
from oncosift.pipelines.run import Run
from oncosift.storage.stores.schema import dimensions
from oncosift.storage.stores.store import Store

KIND = "gene model"
GROUP = "classifier"
_SCALARS = ("scale", "transform", "offset", "floor", "reference_factor")
_CHECKED_SAMPLES = 50


def model_name(run: Run) -> str:
    return "gene_model.zarr" if run.study.images and run.study.images.train else "model.zarr"


def fit_steps(
    chain: Chain, values: np.ndarray, classes: np.ndarray, groups: np.ndarray, seed: int
) -> dict[str, FittedStep]:
    """The chain's reducer, if any, and its classifier, fitted on the selected genes' values."""
    steps = {}
    for kind, text, method in (("reducer", chain.reducer, "transform"), ("classifier", chain.classifier, "predict")):
        if text == NONE:
            continue
        estimator = fit_step(kind, text, values, classes, groups, seed)
        steps[kind], some = as_arrays(estimator, values, classes), values[:_CHECKED_SAMPLES]
        expected = getattr(estimator, method)(some)
        try:  # a step that cannot be stored must fail now, not when the model is used
            agreement = np.isclose(getattr(steps[kind].predictor(kind, text), method)(some), expected, atol=1e-6).mean()
        except (AttributeError, TypeError):
            agreement = 0
        if agreement < 0.9:  # ties may fall either way
            raise ValueError(f"{text} cannot be stored as arrays, so it can be evaluated but not trained")
        values = estimator.transform(values) if kind == "reducer" else values
    return steps


@dataclass(frozen=True)
class Model:
    dataset: xr.Dataset
    steps: dict[str, FittedStep]

    @classmethod
    def of(
        cls,
        preparation: Preparation,
        genes: xr.Dataset,
        summary: ClassSummary,
        class_names: list[str],
        steps: dict[str, FittedStep],
        attributes: dict[str, Any],
    ) -> "Model":
        """`preparation` keeps only the selected genes, and `genes` has the `gene` and `symbol` of those it reads."""
        normalization = preparation.normalization
        optional = {
            "reference": preparation.reference,
            "level": normalization.reference,
            "quantiles": normalization.quantiles,
        }
        variables = {
            **{name: ("gene", genes[name].to_numpy()) for name in ("gene", "symbol")},
            **{name: ("gene", values) for name, values in optional.items() if len(values)},
            "used": ("used", preparation.kept),
            "fill": ("used", preparation.fill),
            "class": ("class", np.array(class_names, object)),
            "class_size": ("class", summary.sizes),
            "centre": (("class", "used"), summary.centres),
            "variance": ("used", summary.variances),
        }
        fitted = {
            "preparation": {name: getattr(preparation, name) for name in _SCALARS},
            "normalization": {"method": normalization.method, "tolerance": normalization.tolerance},
            "limit": summary.limit,
        }
        return cls(xr.Dataset(variables, attrs=attributes | fitted), steps)

    @classmethod
    def open(cls, path: Path) -> "Model":
        inside = next((path / name for name in ("gene_model.zarr", "model.zarr") if (path / name).is_dir()), path)
        store, steps = Store.open(inside, KIND), {}
        dataset = store.read(GROUP)
        for kind in dataset.attrs["steps"]:
            group = store.read(f"fitted_{kind}")
            arrays = {str(name): array.to_numpy() for name, array in group.items()}
            steps[kind] = FittedStep(group.attrs["form"], arrays, group.attrs["scalars"])
        return cls(dataset, steps)

    def write(self, store: Store) -> None:
        store.write(GROUP, GROUP, self.dataset.assign_attrs(steps=[*self.steps]))
        for kind, step in self.steps.items():
            arrays = {name: (dimensions("step", name, array.ndim), array) for name, array in step.arrays.items()}
            store.write(
                f"fitted_{kind}", "step", xr.Dataset(arrays, attrs={"form": step.form, "scalars": step.scalars})
            )

    def __getitem__(self, name: str) -> np.ndarray:
        return self.dataset[name].to_numpy()

    def _optional(self, name: str) -> np.ndarray:
        return self[name] if name in self.dataset else np.empty(0)

    @property
    def chain(self) -> Chain:
        return Chain(**self.dataset.attrs["chain"])

    @property
    def preparation(self) -> Preparation:
        attributes = self.dataset.attrs
        return Preparation(
            read=np.arange(self.dataset.sizes["gene"]),
            kept=self["used"],
            fill=self["fill"],
            reference=self._optional("reference"),
            normalization=Normalization(
                reference=self._optional("level"), quantiles=self._optional("quantiles"), **attributes["normalization"]
            ),
            **attributes["preparation"],
        )

    @property
    def summary(self) -> ClassSummary:
        return ClassSummary(self["class_size"], self["centre"], self["variance"], self.dataset.attrs["limit"])

    def migrated(self, present: np.ndarray) -> "Model":
        """A model of format 1 or 2 holds its training values in place of a fit, which is made on the genes present."""
        dataset = self.dataset.isel(used=present)
        train, classes = dataset["training"].to_numpy(), self["class_number"]
        summary = ClassSummary.of(train, classes)
        dataset = dataset.assign(
            class_size=("class", summary.sizes),
            centre=(("class", "used"), summary.centres),
            variance=("used", summary.variances),
        )
        steps = fit_steps(self.chain, train, classes, self["group"], dataset.attrs["seed"])
        return replace(self, dataset=dataset.assign_attrs(limit=summary.limit), steps=steps)
