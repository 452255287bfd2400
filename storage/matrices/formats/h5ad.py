"""AnnData's h5ad, dense or sparse."""

import warnings
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from anndata import read_h5ad
from scipy.sparse import issparse

from oncosift.storage.errors import InputError
from oncosift.storage.locations import local_copy
from oncosift.storage.matrices.matrix import Hints, Matrix, as_text, check_size


def read(path: Path, hints: Hints) -> Matrix:
    try:
        with local_copy(path) as local, warnings.catch_warnings(action="ignore"):
            with h5py.File(local) as file:
                if "X" in file:
                    check_size(path, *file["X"].attrs.get("shape", getattr(file["X"], "shape", (0, 0))))
            data = read_h5ad(local)
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is truncated, damaged or no h5ad file: {error}") from None
    return from_anndata(path, data, hints)


def from_anndata(path: Path, data: Any, hints: Hints) -> Matrix:
    layers: dict[str, Any] = {"X": data.X, "raw": data.raw and data.raw.X, **data.layers}
    layers = {name: layer for name, layer in layers.items() if layer is not None}
    # Scanpy's workflow leaves z-scores in X, from which no fold change can be had.
    scaled = "raw" in layers and "X" in layers and layers["X"].min() < 0 <= layers["raw"].min()
    chosen = hints.layer or ("raw" if scaled else "X")
    if chosen not in layers:
        raise InputError(f"{path} has the layers {', '.join(layers)}; name one with --layer")
    layer = layers[chosen]
    check_size(path, *layer.shape)
    values = np.asarray(layer.toarray() if issparse(layer) else layer)
    if np.isinf(values).any():
        raise InputError(f"{path}: the layer {chosen} holds infinite values")
    return Matrix(
        values.astype(np.result_type(values, np.float32), copy=False),
        as_text(data.obs),
        as_text(data.raw.var if chosen == "raw" else data.var),
        natural_log=(scaled or "log1p" in data.uns) and not data.uns.get("log1p", {}).get("base"),
        notes=[
            f"The values are those of `{chosen}`" + (", because X is scaled." if scaled and not hints.layer else ".")
        ],
    )
