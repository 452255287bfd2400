"""Matrix Market files, with the names that 10x Genomics puts beside them, and 10x's HDF5."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from oncosift.storage.errors import InputError
from oncosift.storage.locations import local_copy
from oncosift.storage.matrices.matrix import MAX_VALUES, Hints, Matrix, numbered
from oncosift.storage.tables.reading import open_table, tidy_cells
from oncosift.storage.tables.text import plain_lines, read_bytes

_GENE_FILES = ("features.tsv", "genes.tsv", "genes.txt", "features.txt", "mtx_rows")
_SAMPLE_FILES = ("barcodes.tsv", "barcodes.txt", "cells.tsv", "samples.tsv", "samples.txt", "mtx_cols")
_GENE_COLUMNS = ["gene_name", "feature_type"]


class SparseCounts(NamedTuple):
    counts: sparse.csr_array  # samples × genes
    samples: pd.Index
    genes: pd.DataFrame


def read(path: Path, hints: Hints) -> Matrix:
    counts, samples, genes = read_sparse(path, hints)
    if counts.shape[0] * counts.shape[1] > MAX_VALUES:
        raise InputError(
            f"{path} has {counts.shape[0]:,} × {counts.shape[1]:,} values, and the limit is {MAX_VALUES:,}. "
            "Give a folder with such a file for each sample, whose cells are then summed"
        )
    exact_in_single = counts.dtype.kind in "iu" and counts.max() < 2**24
    return Matrix(
        counts.astype(np.float32 if exact_in_single else np.float64).toarray(),
        pd.DataFrame(index=samples),
        genes,
        named_samples=not samples.equals(numbered("sample", len(samples))),
        named_genes=not genes.index.equals(numbered("gene", len(genes))),
        scale_hint="counts",
    )


def read_sparse(path: Path, hints: Hints) -> SparseCounts:
    """Of 10x's several kinds of features, only gene expression is kept."""
    counts, samples, genes = _from_hdf5(path) if path.suffix.lower() == ".h5" else _from_matrix_market(path, hints)
    if not np.isfinite(counts.data).all() or 0 in counts.shape:
        raise InputError(f"{path} holds no measurements, or some that are not finite")
    if "feature_type" in genes and (is_gene := (genes["feature_type"] == "Gene Expression").to_numpy()).any():
        return SparseCounts(counts[:, np.flatnonzero(is_gene)], samples, genes[is_gene])
    return SparseCounts(counts, samples, genes)


def _from_matrix_market(path: Path, hints: Hints) -> SparseCounts:
    from scipy.io import mminfo, mmread

    content = plain_lines(read_bytes(path))  # SciPy crashes on a last line without its end, or with a NUL
    try:
        rows, columns, entries, *_ = mminfo(io.BytesIO(content))
        if max(rows, columns, entries) > max(len(content), 10**7):
            raise ValueError("its stated size is beyond what it holds")
        stored = sparse.csr_array(mmread(io.BytesIO(content), spmatrix=False))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"{path} is truncated, damaged or no Matrix Market file: {error}") from None
    genes, samples = _beside(path, _GENE_FILES), _beside(path, _SAMPLE_FILES)
    genes_in = hints.genes_in or "rows"  # as 10x and R write it
    if rows != columns and not hints.genes_in and genes is not None and len(genes) == columns:
        genes_in = "columns"
    counts = sparse.csr_array(stored.T) if genes_in == "rows" else stored
    for names, size, kind in ((samples, counts.shape[0], "samples"), (genes, counts.shape[1], "genes")):
        if names is not None and len(names) != size:
            raise InputError(f"{path} has {size:,} {kind}, but the file beside it names {len(names):,}")
    if genes is None:
        genes = pd.DataFrame(index=numbered("gene", counts.shape[1]))
    return SparseCounts(counts, numbered("sample", counts.shape[0]) if samples is None else samples.index, genes)


def _beside(path: Path, names: tuple[str, ...]) -> pd.DataFrame | None:
    """The first of these files with the matrix's prefix, as in GEO's `GSM1_barcodes.tsv.gz`."""
    prefix = re.sub(r"(?i)(matrix\.)?mtx(\.\w+)?$", "", path.name)
    for name in names:
        for candidate in (prefix + name, prefix[:-1] + "_" + name, name):
            for file in (path.with_name(candidate), path.with_name(f"{candidate}.gz")):
                if file.is_file() and (source := open_table(file)).top:
                    cells = tidy_cells(source, 0).iloc[:, :3]
                    cells = cells[cells[0] != ""].set_index(0).rename_axis(None)
                    return cells.set_axis(_GENE_COLUMNS[: cells.shape[1]], axis=1)
    return None


def _from_hdf5(path: Path) -> SparseCounts:
    import h5py

    try:
        with local_copy(path) as local, h5py.File(local) as file:
            # Cell Ranger 2 names the group after the genome.
            groups = [group for group in file.values() if isinstance(group, h5py.Group) and "barcodes" in group]
            if len(groups) != 1:
                raise InputError(f"{path} is an HDF5 file, but not a matrix of 10x, the only kind that is read as .h5")
            group = groups[0]
            fields = ("features/id", "features/name", "features/feature_type") if "features" in group else ()
            ids, *columns = (group[name].asstr()[:] for name in fields or ("genes", "gene_names"))
            arrays = tuple(group[name][:] for name in ("data", "indices", "indptr"))
            counts = sparse.csr_array(arrays, shape=tuple(group["shape"][:][::-1]))
            counts.check_format()
            genes = pd.DataFrame(dict(zip(_GENE_COLUMNS, columns, strict=False)), pd.Index(ids, dtype=str), dtype=str)
            return SparseCounts(counts, pd.Index(group["barcodes"].asstr()[:], dtype=str), genes)
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is truncated, damaged or no HDF5 file of 10x: {error}") from None
