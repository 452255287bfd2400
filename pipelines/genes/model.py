"""A gene model: the fitted preparation, the chosen genes and the training samples on them.

The reducer and the classifier are fitted again from these on loading. That takes moments, needs no
pickle, and lets a model do without genes that a new cohort lacks.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from oncosift.ops.classification.chains import Chain
from oncosift.ops.expression.preparation import Preparation
from oncosift.pipelines.run import Run
from oncosift.storage.stores.store import Store

KIND = "gene model"
GROUP = "classifier"
_SCALARS = ("scale", "transform", "offset", "floor", "reference_factor")


def model_name(run: Run) -> str:
    return "gene_model.zarr" if run.study.images and run.study.images.train else "model.zarr"


@dataclass(frozen=True)
class Model:
    dataset: xr.Dataset

    @classmethod
    def of(
        cls, preparation: Preparation, chosen: np.ndarray, arrays: dict[str, np.ndarray], attributes: dict[str, object]
    ) -> "Model":
        """`chosen` are places among the preparation's kept genes."""
        variables = {
            "gene": ("gene", arrays["gene"]),
            "symbol": ("gene", arrays["symbol"]),
            "used": ("used", preparation.kept[chosen]),
            "fill": ("used", preparation.fill[chosen]),
            "training": (("sample", "used"), arrays["training"][:, chosen]),
            "class": ("class", arrays["class"]),
            **{name: ("sample", arrays[name]) for name in ("sample", "class_number", "group")},
            **({"reference": ("gene", preparation.reference)} if len(preparation.reference) else {}),
        }
        return cls(
            xr.Dataset(
                variables, attrs={**attributes, "preparation": {name: getattr(preparation, name) for name in _SCALARS}}
            )
        )

    @classmethod
    def open(cls, path: Path) -> "Model":
        inside = next((path / name for name in ("gene_model.zarr", "model.zarr") if (path / name).is_dir()), path)
        return cls(Store.open(inside, KIND).read(GROUP))

    def __getitem__(self, name: str) -> np.ndarray:
        return self.dataset[name].to_numpy()

    @property
    def chain(self) -> Chain:
        return Chain(**self.dataset.attrs["chain"])

    @property
    def preparation(self) -> Preparation:
        reference = self["reference"] if "reference" in self.dataset else np.empty(0)
        read = np.arange(self.dataset.sizes["gene"])
        return Preparation(
            read=read, kept=self["used"], fill=self["fill"], reference=reference, **self.dataset.attrs["preparation"]
        )
