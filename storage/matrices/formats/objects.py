"""A matrix in memory: a pandas DataFrame, an xarray DataArray or Dataset, or an AnnData."""

from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr

from oncosift.storage.errors import InputError
from oncosift.storage.held import Held
from oncosift.storage.matrices import vocabulary
from oncosift.storage.matrices.formats import plain
from oncosift.storage.matrices.matrix import Hints, Matrix, check_size, numbered
from oncosift.storage.tables.reading import open_table


def read(held: Held, hints: Hints) -> Matrix:
    path, value = cast(Path, held), held.value
    if isinstance(value, xr.Dataset):
        names = [str(name) for name, own in value.data_vars.items() if own.ndim == 2 and own.dtype.kind in "iuf"]
        if (hints.layer or (names[0] if len(names) == 1 else None)) not in names:
            raise InputError(f"{held} has the matrices {', '.join(names) or 'none'}; name one with `layer`")
        return _from_array(
            path, value.set_coords([n for n in value if value[n].ndim == 1])[hints.layer or names[0]], hints
        )
    if isinstance(value, xr.DataArray):
        return _from_array(path, value, hints)
    if isinstance(value, pd.DataFrame):
        if value.empty:
            raise InputError(f"{held} holds no measurements")
        return plain.read(open_table(path), hints)
    if hasattr(value, "obs") and hasattr(value, "var"):
        from oncosift.storage.matrices.formats.h5ad import from_anndata

        return from_anndata(path, value, hints)
    raise InputError(f"{held} is no path, DataFrame, DataArray, Dataset or AnnData")


def _from_array(path: Path, array: xr.DataArray, hints: Hints) -> Matrix:
    """Its coordinates are the annotations."""
    if array.ndim != 2 or array.dtype.kind not in "iuf":
        raise InputError(f"{path} must be numbers over two dimensions")
    check_size(path, *array.shape)
    genes = [dim for dim in array.dims if vocabulary.heads_genes(str(dim))]
    genes = [array.dims[hints.genes_in == "columns"]] if hints.genes_in else genes
    if len(genes) != 1:
        raise InputError(f"{path}: the orientation is unclear; call one dimension `gene`, or give `genes_in`")
    array = array.transpose(..., genes[0])
    values = array.to_numpy().astype(np.result_type(array.dtype, np.float32))
    if np.isinf(values).any():
        raise InputError(f"{path} holds infinite values")
    samples, genes_frame = (
        _annotations(array, dim, kind) for dim, kind in zip(array.dims, ("sample", "gene"), strict=True)
    )
    return Matrix(values, samples, genes_frame, array.dims[0] in array.coords, array.dims[1] in array.coords)


def _annotations(array: xr.DataArray, dim: object, kind: str) -> pd.DataFrame:
    own = {str(name): values.to_numpy() for name, values in array.coords.items() if values.dims == (dim,)}
    names = pd.Index(own.pop(str(dim))).astype(str) if dim in array.coords else numbered(kind, array.sizes[dim])
    return pd.DataFrame(own, names).astype(str).fillna("")
