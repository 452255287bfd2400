"""model.zarr: what a model reads and predicts, and which of its fits may score which protein."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from oncosift.ops.imaging.features import FEATURES_VERSION
from oncosift.storage.errors import InputError, refuse_if_any
from oncosift.storage.images.sheet import Sheet
from oncosift.storage.stores.store import Store

MODEL = "model.zarr"
KIND = "image model"
GROUP = "model"
FINAL = "final"


@dataclass(frozen=True)
class Model:
    store: Store
    description: xr.Dataset

    @classmethod
    def open(cls, path: Path) -> "Model":
        store = Store.open(path / MODEL if (path / MODEL).is_dir() else path, KIND)
        return cls(store, store.read(GROUP))

    @property
    def identity(self) -> str:
        return str(self.description.attrs["identity"])

    @property
    def wavelets(self) -> tuple[str, ...]:
        """Empty for a model of ready features."""
        return tuple(self.description.attrs["wavelets"])

    @property
    def basis(self) -> np.ndarray | None:
        return np.array(self.description.attrs["basis"]) if self.wavelets else None

    def fits_for(self, proteins: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """The fit that scores each protein, and whether that fit never saw it."""
        trained = self.description["scored_by"].to_series().rename(str.casefold)
        fits = proteins.map(str.casefold).map(trained)
        return fits.fillna(FINAL).to_numpy(object), (fits != FINAL).to_numpy()

    def columns_in(self, feature_names: list[str]) -> np.ndarray:
        """Each feature set's columns among these features, which may be in any order."""
        places = (
            pd.Index(feature_names).str.casefold().get_indexer(self.description["feature"].to_index().str.casefold())
        )
        return places[self.description["columns"].to_numpy()]

    def check_fits(self, sheet: Sheet) -> None:
        if sheet.features is not None:
            have = {name.casefold() for name in sheet.features}
            absent = [name for name in self.description["feature"].to_numpy() if name.casefold() not in have]
            problems = [f"it lacks {len(absent)} of the model's features, such as '{absent[0]}'"] if absent else []
            refuse_if_any(sheet.table.path, problems)
        elif not self.wavelets:
            raise InputError(f"{self.store.path} was trained on a table of features, so it cannot score image files")
        elif self.description.attrs["features_version"] != FEATURES_VERSION:
            raise InputError(f"{self.store.path} was trained on another version of the features; train it again")
